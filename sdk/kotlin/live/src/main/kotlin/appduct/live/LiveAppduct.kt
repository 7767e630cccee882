package appduct.live

import appduct.Appduct
import appduct.AppductException.Kind
import appduct.AppductOptions
import appduct.Bridge
import appduct.EventDescriptor
import appduct.EventRegistration
import appduct.LinkPrompt
import appduct.LogLevel
import appduct.SessionState
import appduct.ToolDescriptor
import appduct.ToolHandler
import appduct.ToolRegistration
import java.io.Closeable
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import kotlinx.coroutines.flow.StateFlow
import kotlinx.coroutines.flow.asStateFlow
import okhttp3.Interceptor
import okhttp3.Response

/** The longest that an exiting process waits to hand over its last events and logs. */
private const val EXIT_WAIT_MS = 2_000L

/** Checks and encodes what the app hands over on the app's own thread, and leaves the rest to the loop. */
internal class LiveAppduct(options: AppductOptions, private val platform: Platform) : Appduct, Interceptor {
    /** What `Appduct(options)` calls, by reflection. */
    constructor(options: AppductOptions) : this(options, Platform())

    private val host = Host(options, platform.loop, ::writeWaiting)
    private val outbox = host.run.events
    private val sessions = Sessions(platform, host)
    private val intake = EventIntake(platform.loop, host, ::onPosted)
    private var hasReportedLateEvents = false
    private val socketEnded = CountDownLatch(1)

    @Volatile private var hasCrashed = false
    private val exitHook: Closeable = platform.atExit {
        // A program that fails as it starts has yet to connect.
        if (hasCrashed && state.value !is SessionState.Active) awaitLogs()
        close()
        socketEnded.await(EXIT_WAIT_MS, TimeUnit.MILLISECONDS)
    }
    private val uncaughtHandler = platform.onUncaught(::reportUncaught)

    override val state: StateFlow<SessionState> = host.state.asStateFlow()

    override val bridge: Bridge = LiveBridge(this, platform.loop, host, intake)

    @Volatile var isClosed = false
        private set

    init {
        // A phone waits for onForeground. Until then its Application may have no Context to find the storage with,
        // and the process may be a service's, which must not take the app's session.
        if (!platform.isPhone) onLoop(sessions::restore)
    }

    override fun registerTool(descriptor: ToolDescriptor, handler: ToolHandler) =
        ToolRegistration(register(host.tools, Tool(descriptor, handler)))

    override fun registerEvent(descriptor: EventDescriptor) =
        EventRegistration(register(host.events, Entry(descriptor.name, descriptor.encode())))

    override fun postEvent(name: String, payload: Any?) = intake.post(name) { payload }

    override fun log(level: LogLevel, message: String) = host.logs.add(Log("log", level, message))

    override fun intercept(chain: Interceptor.Chain): Response = RequestLogger(host.logs).intercept(chain)

    override fun connect(link: String) = changeSession { sessions.connect(link) }

    override fun handleUrl(url: String?, prompt: LinkPrompt?): Boolean {
        if (url == null || !Link.isIn(url)) return false
        changeSession { sessions.offer(url, prompt ?: platform.prompt) }
        return true
    }

    override fun onBackground() = onLoop(sessions::onBackground)

    override fun onForeground() = onLoop(sessions::onForeground)

    override fun disconnect() = changeSession(sessions::disconnect)

    override fun close() {
        isClosed = true
        onLoop {
            uncaughtHandler.close()
            host.logs.flush()
            sessions.close {
                socketEnded.countDown()
                exitHook.close()
            }
        }
    }

    /** Replaces all the options but the listener. */
    fun configure(options: AppductOptions) = onLoop {
        val earlierPins = host.pins
        host.options = options
        if (options.pins != earlierPins) sessions.onPinsChanged()
    }

    fun useRelay(url: String, model: String?) = changeSession { sessions.useRelay(url, model) }

    fun <E : Entry> register(registry: Registry<E>, entry: E): () -> Unit {
        onLoop { registry.add(entry) }
        return { onLoop { registry.remove(entry) } }
    }

    private fun reportUncaught(thread: Thread, thrown: Throwable) {
        host.logs.add(uncaughtLog(thread, thrown))
        host.logs.flush()
        hasCrashed = true
        // Android's own handler kills the process. A JVM goes on, or runs the exit hook.
        if (platform.isPhone) awaitLogs()
    }

    private fun awaitLogs() {
        val delivered = CountDownLatch(1)
        platform.loop.post { sessions.current?.deliverLogs(delivered::countDown) ?: delivered.countDown() }
        try {
            delivered.await(EXIT_WAIT_MS, TimeUnit.MILLISECONDS)
        } catch (_: InterruptedException) {
            Thread.currentThread().interrupt()
        }
    }

    private fun writeWaiting() {
        sessions.current?.writeWaiting()
    }

    private fun onPosted() {
        writeWaiting()
        if (!sessions.isClosed || hasReportedLateEvents || !outbox.hasWaiting(upTo = outbox.posted)) return
        hasReportedLateEvents = true
        host.report(Kind.EVENT_DROPPED, "The SDK is closed, so events that are posted from now on are not sent")
    }

    /** What is posted or logged after this call must not reach the session that [task] ends. */
    private fun changeSession(task: () -> Unit) {
        host.logs.mark()
        host.run.streams.forEach(Outbox::addFence)
        onLoop {
            try {
                task()
            } finally {
                host.run.streams.forEach(Outbox::liftFence)
            }
            writeWaiting()
        }
    }

    private fun onLoop(task: () -> Unit) = platform.loop.post { if (!sessions.isClosed) task() }
}
