package appduct

public sealed interface SessionState {
    /** This build has no live SDK. */
    public data object Inert : SessionState

    /** No link has arrived, and no pairing has been taken up. */
    public data object Idle : SessionState

    /** A link is being claimed. */
    public data object Connecting : SessionState

    /** Connected. Callers select the session by [alias]. */
    public data class Active(val alias: String) : SessionState

    /** There is no socket, and the SDK will resume: after a wait, or when the app returns to the foreground. */
    public data object Reconnecting : SessionState

    /** Over until the next link. [reason] is the daemon's, such as `revoked`, or the SDK's, such as `grace_expired`. */
    public data class Closed(val reason: String) : SessionState
}

/** Called in order on the SDK's own thread, which it must not block. What it throws is printed and goes no further. */
public interface AppductListener {
    public fun onStateChanged(state: SessionState) {}

    public fun onError(error: AppductException) {}
}

/** Something that went wrong away from any call the app made. It is handed to the listener, never thrown. */
public class AppductException(public val kind: Kind, message: String, cause: Throwable? = null) : Exception(message, cause) {
    public enum class Kind {
        /** The link is malformed, or names a daemon that is not trusted or allowed. Nothing was dialled. */
        INVALID_LINK,

        /** The daemon's key is not a pinned one, or on a plain socket it gave no proof. No token was sent. */
        PIN_MISMATCH,

        /** The daemon could not be reached. The SDK keeps trying. */
        CONNECTION_FAILED,

        /** The daemon ended the session because of something the app sent, such as a used link. */
        REFUSED,

        /** A posted event, or its payload, did not reach the daemon. */
        EVENT_DROPPED,

        /** A message from the daemon could not be read, and was ignored. */
        UNREADABLE_FRAME,

        /** The pairing could not be stored or forgotten. The session goes on. */
        STORAGE_FAILED,

        /** The daemon could not be reached, and the app has not declared or got `ACCESS_LOCAL_NETWORK`. The SDK keeps trying. */
        LOCAL_NETWORK_DENIED,
    }
}
