package appduct.live

import appduct.Appduct
import appduct.AppductException.Kind
import appduct.AppductOptions
import appduct.EventDescriptor
import appduct.EventRegistration
import appduct.SessionState
import appduct.ToolDescriptor
import appduct.ToolHandler
import appduct.ToolRegistration
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.flow.StateFlow
import kotlinx.coroutines.flow.asStateFlow

/** Checks and encodes what the app hands over on the app's own thread, and leaves the rest to the loop. */
internal class LiveAppduct(options: AppductOptions, private val platform: Platform) : Appduct {
    /** What `Appduct(options)` calls, by reflection. */
    constructor(options: AppductOptions) : this(options, Platform())

    private val pins = options.pins.toSet().onEach(::requirePin)
    private val host = Host(options)
    private val dialledSessionIds = HashSet<String>()
    private val posted = Backlog()
    private val unposted = AtomicInteger()
    private var closed = false
    private var session: Session? = null
        get() = field?.takeUnless { it.isOver }

    override val state: StateFlow<SessionState> = host.state.asStateFlow()

    override fun registerTool(descriptor: ToolDescriptor, handler: ToolHandler) =
        ToolRegistration(register(host.tools, Tool(descriptor, handler)))

    override fun registerEvent(descriptor: EventDescriptor) =
        EventRegistration(register(host.events, Entry(descriptor.name, descriptor.encode())))

    override fun postEvent(name: String, payload: Any?) {
        if (posted.isFull) return countUnposted()
        val ts = platform.loop.nowMs()
        val encoded = runCatching {
            requireText("name", name)
            payload?.let(::encodeJson)
        }
        val post = posted.hold(name.length + (encoded.getOrNull()?.bytes ?: 0)) {
            encoded.fold({ session?.post(name, it, ts) }, { host.reportDropped(name, it.describe()) })
        }
        onLoop(post)
    }

    override fun handleUrl(url: String?): Boolean {
        if (url == null || !Link.isIn(url)) return false
        onLoop { connect(url) }
        return true
    }

    override fun onBackground() = onLoop { session?.onBackground() }

    override fun onForeground() = onLoop { session?.onForeground() }

    override fun disconnect() = onLoop { session?.end("disconnected") }

    override fun close() = onLoop {
        closed = true
        session?.end("disconnected")
    }

    private fun onLoop(task: () -> Unit) = platform.loop.post { if (!closed) task() }

    /** A report for each would fill the loop just as the events did, so one report counts them. */
    private fun countUnposted() {
        if (unposted.getAndIncrement() > 0) return
        onLoop { host.report(Kind.EVENT_DROPPED, "${unposted.getAndSet(0)} event(s) were posted too fast, and not sent") }
    }

    private fun <E : Entry> register(registry: Registry<E>, entry: E): () -> Unit {
        onLoop { registry.add(entry) }
        return { onLoop { registry.remove(entry) } }
    }

    private fun connect(url: String) {
        val next = try {
            val link = Link.parse(url)
            // Android hands a recreated activity its old intent again. That link is spent, and must not cost the session.
            if (session != null && link.sessionId in dialledSessionIds) return
            val endpoint = link.trustedEndpoint(pins, platform.loop.nowMs())
            dialledSessionIds += link.sessionId
            Session(platform, host, link, endpoint)
        } catch (refusal: IllegalArgumentException) {
            return host.report(Kind.INVALID_LINK, "The link was refused: ${refusal.message}")
        }
        session?.end("replaced")
        session = next
        next.start()
    }
}
