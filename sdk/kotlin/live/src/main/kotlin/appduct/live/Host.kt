package appduct.live

import appduct.AppductException
import appduct.AppductListener
import appduct.AppductOptions
import appduct.SessionState
import java.io.Closeable
import java.util.concurrent.CopyOnWriteArrayList
import kotlinx.coroutines.flow.MutableStateFlow

/** The app as a session sees it: what outlasts any one link, and the way to its listeners. */
internal class Host(var options: AppductOptions, loop: Loop, onLogged: () -> Unit) {
    val run = Run()
    val logs = LogIntake(loop, run, onLogged)
    val tools = Registry<Tool>("tool")
    val events = Registry<Entry>("event")
    val state = MutableStateFlow<SessionState>(SessionState.Idle)
    private val listeners = CopyOnWriteArrayList(listOfNotNull(options.listener))

    /** What the latest ack said. */
    @Volatile var takesLogs = false

    init {
        pins.forEach(::requirePin)
    }

    val pins: Set<String> get() = options.pins

    /** On Android the SDK can exist before it is known what kind of build it is in. */
    val mayConnect: Boolean get() = options.run { debug || pins.isNotEmpty() }

    val expectsDaemon: Boolean get() = state.value.let { it != SessionState.Idle && it !is SessionState.Closed }

    fun addListener(listener: AppductListener): Closeable {
        listeners += listener
        return Closeable { listeners -= listener }
    }

    fun enter(next: SessionState) {
        if (state.value == next) return
        state.value = next
        listeners.forEach { contained { it.onStateChanged(next) } }
    }

    fun report(kind: AppductException.Kind, message: String, cause: Throwable? = null) =
        listeners.forEach { contained { it.onError(AppductException(kind, message, cause)) } }
}
