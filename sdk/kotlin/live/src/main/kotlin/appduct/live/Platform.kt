package appduct.live

import appduct.LinkPrompt
import java.io.Closeable
import java.util.concurrent.atomic.AtomicBoolean
import kotlin.coroutines.CoroutineContext
import kotlin.random.Random
import kotlinx.coroutines.Dispatchers

/** Everything that the session needs from the outside world. */
internal class Platform(
    val loop: Loop = SystemLoop(),
    val transport: Transport = OkHttpTransport,
    val handlerContext: CoroutineContext = Dispatchers.IO,
    val random: () -> Double = { Random.nextDouble() },
    // Android's runtime still gives this name.
    val isPhone: Boolean = System.getProperty("java.vm.name") == "Dalvik",
    val atExit: (task: () -> Unit) -> Closeable = ::addExitHook,
    val onUncaught: (report: (Thread, Throwable) -> Unit) -> Closeable = ::addUncaughtHandler,
    /** For a URL that the app hands over with no prompt of its own. */
    val prompt: LinkPrompt? = null,
    val requestLocalNetwork: () -> Unit = {},
    /** Why the system keeps the app off the local network, if it does. */
    val localNetworkObstacle: () -> String? = { null },
)

/** The clock, and the one thread that touches the SDK's state. Its members may be called from any thread. */
internal interface Loop {
    /** Unix time, which may jump. Timers do not go by it. */
    fun nowMs(): Long

    /** Runs [task] on the loop after [delayMs], unless the result is closed first. */
    fun after(delayMs: Long, task: () -> Unit): Closeable

    /** Runs [task] on the loop, after those posted before it. */
    fun post(task: () -> Unit) {
        after(0, task)
    }
}

/** However often it is scheduled, from whichever threads, [loop] has [task] waiting at most once. */
internal class CoalescedTask(private val loop: Loop, private val task: () -> Unit) {
    private val isScheduled = AtomicBoolean()

    fun schedule() {
        if (isScheduled.getAndSet(true)) return
        loop.post {
            isScheduled.set(false)
            task()
        }
    }
}

internal fun interface Transport {
    fun dial(endpoint: Endpoint, keepaliveMs: Long, listener: SocketListener): Socket
}

internal interface Socket {
    /** Whether the app is sending faster than the daemon reads, so that what can wait should. */
    val isCongested: Boolean

    /** Never blocks. */
    fun send(text: String)

    /** Closes after what has been sent, or gives up the dial. */
    fun close(code: Int, reason: String)
}

/** May be called on any thread. */
internal interface SocketListener {
    fun onOpen()

    fun onText(text: String)

    /** The socket is no longer congested. */
    fun onDrained()

    /** After a close, the system has everything that was sent, and the peer has had time to answer. It may never. */
    fun onCloseUnanswered() {}

    fun onEnd(end: SocketEnd)
}

/** How a socket ended. */
internal class SocketEnd(val code: Int, val reason: String, val cause: Throwable? = null) {
    constructor(cause: Throwable) : this(CloseCode.NO_CLOSE_FRAME, cause.describe(), cause)
}

internal object CloseCode {
    const val NORMAL = 1000
    const val GOING_AWAY = 1001
    const val NO_CLOSE_FRAME = 1006
    const val POLICY = 1008
    const val RESTART = 1012
    const val GIVEN_UP = 4000
}
