package appduct

import java.io.Closeable
import java.io.File
import java.lang.reflect.InvocationTargetException
import kotlinx.coroutines.flow.StateFlow

/**
 * An app's connection to the appduct daemon. On Android use [shared]. Elsewhere make one, with `Appduct(options)`.
 *
 * Every member may be called from any thread, and none waits for the network.
 */
public interface Appduct : Closeable {
    /** Where the session stands. It stays [SessionState.Inert] in an inert build. */
    public val state: StateFlow<SessionState>

    @BridgeApi
    public val bridge: Bridge

    /**
     * Offers a tool, replacing any other of that name.
     *
     * @throws IllegalArgumentException if [descriptor] is invalid.
     */
    public fun registerTool(descriptor: ToolDescriptor, handler: ToolHandler): ToolRegistration

    /**
     * Declares an event, so that callers can list it before it is ever posted.
     *
     * @throws IllegalArgumentException if [descriptor] is invalid.
     */
    public fun registerEvent(descriptor: EventDescriptor): EventRegistration

    /**
     * Posts an event, declared or not, connected or not. It never throws. A payload that cannot be sent is reported to
     * the listener, and the event goes without it.
     */
    public fun postEvent(name: String, payload: Any? = null)

    /** Adds a line to the session's logs, which are apart from its events. It never throws. */
    public fun log(level: LogLevel, message: String)

    /**
     * Connects to a link that the program itself trusts, replacing the current session. A bad link goes to the listener.
     * Give a URL that was opened from outside to [handleUrl] instead.
     */
    public fun connect(link: String)

    /**
     * Takes a URL that the app was opened with. Since anyone can send one, a link in it replaces the current session only
     * if its daemon's key is built in or already paired, or the person allows it through [prompt]. On a computer,
     * loopback needs neither. A link that is bad or refused goes to the listener.
     *
     * @return false if [url] is not an appduct link, so the app should route it itself.
     */
    public fun handleUrl(url: String?, prompt: LinkPrompt?): Boolean

    /** Takes a URL. The `android` library asks the person about it, and without that nobody is asked. */
    public fun handleUrl(url: String?): Boolean = handleUrl(url, null)

    /** Suspends the session. Call it when the app leaves the foreground, unless the `android` library does. */
    public fun onBackground()

    /** Resumes the session, or on Android takes up the stored pairing. Call it whenever the app comes to the foreground. */
    public fun onForeground()

    /** Ends the session and forgets the pairing. Registrations stay, ready for the next link. */
    public fun disconnect()

    /** Ends this run and stops the SDK's threads, as the process's exit does. The pairing stays. Later calls do nothing. */
    override fun close()

    public companion object {
        /** The SDK that the `android` library runs. Without that library it is inert. */
        @JvmStatic
        public val shared: Appduct get() = orInert { obtainOnAndroid?.invoke(null, null) }
    }
}

/** A call's answer tells of the warnings and errors that were logged while it ran. */
public enum class LogLevel { DEBUG, INFO, WARN, ERROR }

/** Asks the person whether the app may connect to a daemon that it does not know. */
public fun interface LinkPrompt {
    /**
     * Shows [address], such as `192.168.1.20:8443`, and gives [answer] the choice, later and from any thread. It is
     * called on the SDK's own thread, which it must not block.
     */
    public fun ask(address: String, answer: (allowed: Boolean) -> Unit)
}

/**
 * @property debug whether this is a development build: pass `BuildConfig.DEBUG`. Any other build is inert without [pins].
 * @property pins the daemon keys to trust, each `sha256/…`. When there are any, a link's own pin is ignored.
 * @property storage gives a directory to keep the pairing in, so that the next launch needs no link. The `android`
 *   library has its own. It is called on the SDK's own thread, and never in an inert build.
 */
public class AppductOptions(
    public val debug: Boolean,
    public val device: Device = Device(),
    pins: Set<String> = emptySet(),
    public val listener: AppductListener? = null,
    public val storage: (() -> File)? = null,
) {
    public val pins: Set<String> = pins.toSet()
}

/** How the session is listed. Its alias comes from [model]. */
public data class Device(val manufacturer: String? = null, val model: String? = null, val os: String? = null)

/** Closing it withdraws the tool, unless a later registration has taken its name. */
public fun interface ToolRegistration : Closeable

/** Closing it withdraws the declaration, unless a later registration has taken its name. */
public fun interface EventRegistration : Closeable

/**
 * Makes the SDK. It is live only if the build includes the `live` library, and is either a debug build or has pins.
 * With the `android` library it gives [Appduct.shared], and adds [options] to that one's own.
 *
 * @throws IllegalArgumentException if the SDK is live and a pin is malformed.
 */
public fun Appduct(options: AppductOptions): Appduct {
    if (!options.debug && options.pins.isEmpty()) return InertAppduct
    return orInert { obtainOnAndroid?.invoke(null, options) ?: newLive?.newInstance(options) }
}

/** `APPDUCT=off` in the environment makes any build inert. Other values mean nothing. */
@BridgeApi
public val isSwitchedOff: Boolean get() = System.getenv("APPDUCT") == "off"

// Found by name, so that a build without these libraries holds none of their code, shrunk or not.
private val obtainOnAndroid by lazy { optionalClass("appduct.android.Instance")?.getMethod("obtain", AppductOptions::class.java) }
private val newLive by lazy { optionalClass("appduct.live.LiveAppduct")?.getConstructor(AppductOptions::class.java) }

private fun optionalClass(name: String): Class<*>? = try {
    Class.forName(name)
} catch (_: ClassNotFoundException) {
    null
}

private fun orInert(reflect: () -> Any?): Appduct = try {
    if (isSwitchedOff) InertAppduct else reflect() as Appduct? ?: InertAppduct
} catch (thrown: InvocationTargetException) {
    throw thrown.targetException
}
