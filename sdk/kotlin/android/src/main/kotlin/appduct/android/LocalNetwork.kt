package appduct.android

import android.app.Activity
import android.content.Context
import android.content.Intent
import android.content.pm.PackageManager
import android.os.Build
import android.os.Bundle

private const val PERMISSION = "android.permission.ACCESS_LOCAL_NETWORK"
private const val ANDROID_17 = 37

/** From Android 17, the person must allow an app to reach other machines on its network. Only an app that declares it can ask. */
internal class LocalNetwork(private val context: Context, private val screens: Screens) {
    private var isWanted = false

    private val isMissing: Boolean
        get() = Build.VERSION.SDK_INT >= ANDROID_17 && context.checkSelfPermission(PERMISSION) != PackageManager.PERMISSION_GRANTED

    private val isDeclared: Boolean
        get() = context.packageManager.getPackageInfo(context.packageName, PackageManager.GET_PERMISSIONS)
            .requestedPermissions.orEmpty().contains(PERMISSION)

    /** What keeps the app off the local network, and how to mend it. Null if nothing does. */
    val obstacle: String?
        get() = when {
            !isMissing -> null
            isDeclared -> "ACCESS_LOCAL_NETWORK is not granted. Allow Nearby devices in the app's settings, or pair it through adb"
            // An app that targets an earlier Android has the access without declaring it.
            context.applicationInfo.targetSdkVersion < ANDROID_17 -> null
            else ->
                "the app does not declare $PERMISSION. To pair over Wi-Fi, add it to the debug manifest, or to " +
                    "android.permissions in Expo's app.json. Pairing through adb needs no permission"
        }

    init {
        screens.watchFront { askIfWanted() }
    }

    fun request() = screens.onMainThread {
        isWanted = true
        askIfWanted()
    }

    private fun askIfWanted() {
        val activity = screens.front?.takeIf { isWanted } ?: return
        isWanted = false
        if (activity is PermissionActivity || !isMissing || !isDeclared) return
        activity.startActivity(Intent(activity, PermissionActivity::class.java))
    }
}

/** Shows nothing itself. It keeps the answer from the app's activities, which did not ask. */
internal class PermissionActivity : Activity() {
    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        if (state == null) requestPermissions(arrayOf(PERMISSION), 0)
    }

    override fun onRequestPermissionsResult(requestCode: Int, permissions: Array<String>, results: IntArray) = finish()
}
