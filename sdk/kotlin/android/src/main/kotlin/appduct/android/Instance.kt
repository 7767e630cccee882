package appduct.android

import android.app.Application
import android.util.Log
import appduct.Appduct
import appduct.AppductException
import appduct.AppductListener
import appduct.AppductOptions
import appduct.Device
import appduct.SessionState
import appduct.live.LiveAppduct
import appduct.live.Platform
import appduct.live.requirePin

internal const val TAG = "appduct"

/**
 * The process's one SDK. An app may ask for it before Android starts this library or after, with options of its own or
 * none, so it is configured anew as each of them arrives.
 */
internal object Instance {
    /** Null until Android has started this library, which it does only in the app's main process. */
    @Volatile var app: App? = null

    private var latest: LiveAppduct? = null
    private val given = ArrayList<AppductOptions>()

    private val open: LiveAppduct? @Synchronized get() = latest?.takeUnless { it.isClosed }

    @Synchronized
    fun start(application: Application) {
        app = App(application) { isInForeground -> open?.run { if (isInForeground) onForeground() else onBackground() } }
        open?.configure(merged()) ?: obtain(null)
    }

    /** What `Appduct(options)` and `Appduct.shared` call, by reflection. Null stands for an inert SDK. */
    @JvmStatic
    @Synchronized
    fun obtain(options: AppductOptions?): Appduct? {
        options?.pins?.forEach(::requirePin)
        if (open == null) given.clear()
        given += listOfNotNull(options)
        val merged = merged()
        if (app != null && !merged.debug && merged.pins.isEmpty()) return null

        val earlier = open
        val sdk = earlier ?: LiveAppduct(merged, platform()).also { latest = it }
        options?.listener?.let(sdk.bridge::addListener)
        if (options != null) sdk.configure(merged)
        if (earlier == null && app?.screens?.isInForeground == true) sdk.onForeground()
        return sdk
    }

    private fun merged(): AppductOptions {
        val all = given.asReversed() + listOfNotNull(app?.options)
        fun device(field: Device.() -> String?) = all.firstNotNullOfOrNull { it.device.field() }
        return AppductOptions(
            debug = all.any { it.debug },
            device = Device(device { manufacturer }, device { model }, device { os }),
            pins = all.flatMap { it.pins }.toSet(),
            listener = Logcat,
            storage = all.firstNotNullOfOrNull { it.storage },
        )
    }

    private fun platform() = Platform(
        isPhone = true,
        prompt = { address, answer -> checkNotNull(app) { "this is not the app's main process" }.question.ask(address, answer) },
        requestLocalNetwork = { app?.localNetwork?.request() },
        localNetworkObstacle = { app?.localNetwork?.obstacle },
    )
}

private object Logcat : AppductListener {
    override fun onStateChanged(state: SessionState) {
        Log.i(TAG, "$state")
    }

    override fun onError(error: AppductException) {
        Log.w(TAG, "${error.kind}: ${error.message}")
    }
}
