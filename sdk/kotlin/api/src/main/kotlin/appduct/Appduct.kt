package appduct

import java.io.Closeable
import java.lang.reflect.InvocationTargetException
import kotlinx.coroutines.flow.StateFlow

/**
 * An app's connection to the appduct daemon. Make one for the process, with `Appduct(options)`.
 *
 * Every member may be called from any thread, and none waits for the network.
 */
public interface Appduct : Closeable {
    /** Where the session stands. It stays [SessionState.Inert] in an inert build. */
    public val state: StateFlow<SessionState>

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

    /** Posts an event, declared or not. It never throws: an event that cannot be sent goes to the listener. */
    public fun postEvent(name: String, payload: Any? = null)

    /**
     * Connects if [url] is an appduct link, replacing the current session. A bad link goes to the listener.
     *
     * @return false if [url] is something else, which the app should route itself.
     */
    public fun handleUrl(url: String?): Boolean

    /** Suspends the session. Call it when the app leaves the foreground. */
    public fun onBackground()

    /** Resumes the session. Call it when the app returns to the foreground. */
    public fun onForeground()

    /** Ends the session. Registrations stay, ready for the next link. */
    public fun disconnect()

    /** Ends the session and stops the SDK's threads. Later calls do nothing. */
    override fun close()
}

/**
 * @property debug whether this is a development build: pass `BuildConfig.DEBUG`. Any other build is inert without [pins].
 * @property pins the daemon keys to trust, each `sha256/…`. When there are any, a link's own pin is ignored.
 */
public class AppductOptions(
    public val debug: Boolean,
    public val device: Device = Device(),
    public val pins: Set<String> = emptySet(),
    public val listener: AppductListener? = null,
)

/** How the session is listed. Its alias comes from [model]. */
public data class Device(val manufacturer: String? = null, val model: String? = null, val os: String? = null)

/** Closing it withdraws the tool, unless a later registration has taken its name. */
public fun interface ToolRegistration : Closeable

/** Closing it withdraws the declaration, unless a later registration has taken its name. */
public fun interface EventRegistration : Closeable

/**
 * Makes the SDK. It is live only if the build includes the `live` library, and is either a debug build or has pins.
 *
 * @throws IllegalArgumentException if the SDK is live and a pin is malformed.
 */
public fun Appduct(options: AppductOptions): Appduct {
    if (!options.debug && options.pins.isEmpty()) return InertAppduct
    // Found by name, so that a build without that library holds none of its code, shrunk or not.
    val live = try {
        Class.forName("appduct.live.LiveAppduct")
    } catch (_: ClassNotFoundException) {
        return InertAppduct
    }
    return try {
        live.getConstructor(AppductOptions::class.java).newInstance(options) as Appduct
    } catch (thrown: InvocationTargetException) {
        throw thrown.targetException
    }
}
