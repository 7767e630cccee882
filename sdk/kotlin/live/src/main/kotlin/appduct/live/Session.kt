package appduct.live

import appduct.AppductException.Kind
import appduct.SessionState
import java.io.Closeable
import org.json.JSONObject

private const val ACK_TIMEOUT_MS = 15_000L
private const val FIRST_BACKOFF_MS = 500L
private const val MAX_BACKOFF_MS = 30_000L
private const val MAX_QUEUED_EVENTS = 256

/** The life of one link: its claim, its resumes and its end. It runs on the loop. */
internal class Session(
    private val platform: Platform,
    private val host: Host,
    private val link: Link,
    private val endpoint: Endpoint,
) : Connection.Owner {
    private val frames = Frames(link.sessionId)
    private val queuedEvents = ArrayList<Json>()

    /** The latest ack; null until the link is claimed. */
    private var ack: Ack? = null
    private var connection: Connection? = null

    /** Set while [connection] has had its ack. */
    private var calls: Calls? = null

    /** The wait for an ack, or the wait before the next dial. */
    private var attemptTimer: Closeable? = null

    /** Runs whenever the session is not active: to the link's expiry, or to the end of the grace period. */
    private var giveUpTimer: Closeable? = null
    private var backoffMs = FIRST_BACKOFF_MS
    private val reportedSinceAck = HashSet<Kind>()
    private var inBackground = false

    var isOver = false
        private set

    fun start() {
        host.enter(SessionState.Connecting)
        giveUpTimer = platform.loop.after(link.expiresAtMs - platform.loop.nowMs()) { end("link_expired") }
        dial()
    }

    fun post(name: String, payload: Json?, ts: Long) {
        val frame = try {
            frames.build("event", "name" to name, "ts" to ts, "payload" to payload)
        } catch (oversize: IllegalArgumentException) {
            return host.reportDropped(name, oversize.describe())
        }
        val active = connection.takeIf { calls != null }
        when {
            active?.isCongested == true -> host.reportDropped(name, "the daemon is not reading as fast as the app posts")
            active != null -> active.send(frame)
            queuedEvents.size < MAX_QUEUED_EVENTS -> queuedEvents += frame
            else -> host.reportDropped(name, "$MAX_QUEUED_EVENTS events are already waiting for the connection")
        }
    }

    fun onBackground() {
        inBackground = true
        // A claim in flight is left to finish: its token works only once.
        if (ack == null) return
        dropConnection(CloseCode.GOING_AWAY, "app_backgrounded")
        awaitResume()
    }

    fun onForeground() {
        val wasPaused = inBackground && connection == null
        inBackground = false
        if (!wasPaused) return
        backoffMs = FIRST_BACKOFF_MS
        dial()
    }

    fun end(reason: String) {
        isOver = true
        dropConnection(CloseCode.NORMAL, reason = "")
        giveUpTimer?.close()
        if (queuedEvents.isNotEmpty()) host.report(Kind.EVENT_DROPPED, "The session ended with ${queuedEvents.size} event(s) unsent")
        queuedEvents.clear()
        host.enter(SessionState.Closed(reason))
    }

    override fun onOpen(connection: Connection) {
        val version = "protocol_version" to PROTOCOL_VERSION
        ack?.let { return connection.send("session_resume", version, "resume_token" to it.resumeToken) }
        val device = host.options.device
        connection.send(
            "session_claim",
            version,
            "token" to link.token,
            "device_manufacturer" to device.manufacturer?.cutTo(MAX_DEVICE_FIELD_LENGTH),
            "device_model" to device.model?.cutTo(MAX_DEVICE_FIELD_LENGTH),
            "device_os" to device.os?.cutTo(MAX_DEVICE_FIELD_LENGTH),
        )
    }

    override fun onFrame(connection: Connection, frame: JSONObject) {
        if (frame.opt("session_id") != link.sessionId) return
        when (frame.opt("type")) {
            "session_ack" -> Ack.from(frame)?.let { activate(connection, it) }
            "tool_call" -> calls?.start(frame)
            "tool_cancel" -> calls?.cancel(frame)
        }
    }

    override fun onUnreadable() =
        host.report(Kind.UNREADABLE_FRAME, "Ignored a message from the daemon that is too big, too deep or not a JSON object")

    override fun onEnd(end: SocketEnd) {
        val mismatch = generateSequence(end.cause) { it.cause }.firstOrNull { it is PinMismatchException }
        when {
            end.code == CloseCode.NORMAL -> end(end.reason)
            end.code == CloseCode.POLICY -> {
                host.report(Kind.REFUSED, "The daemon ended the session: ${quoted(end.reason)}")
                end(end.reason)
            }
            mismatch != null -> {
                reportOnce(Kind.PIN_MISMATCH, "Refused the daemon at ${endpoint.url}: ${mismatch.message}", end.cause)
                // A resume tries on: on another network, some other machine may have that address for a while.
                if (ack == null) end("pin_mismatch") else retry()
            }
            else -> {
                if (ack == null) reportOnce(Kind.CONNECTION_FAILED, "Cannot reach ${endpoint.url}: ${quoted(end.reason)}", end.cause)
                retry()
            }
        }
    }

    private fun reportOnce(kind: Kind, message: String, cause: Throwable?) {
        if (reportedSinceAck.add(kind)) host.report(kind, message, cause)
    }

    private fun dial() {
        attemptTimer?.close()
        attemptTimer = platform.loop.after(ACK_TIMEOUT_MS) {
            onEnd(SocketEnd(CloseCode.NO_CLOSE_FRAME, "no answer in $ACK_TIMEOUT_MS ms"))
        }
        connection = Connection(platform, frames, this).apply { dial(endpoint, ack?.keepaliveMs ?: Ack.DEFAULT_KEEPALIVE_MS) }
    }

    private fun activate(connection: Connection, granted: Ack) {
        ack = granted
        attemptTimer?.close()
        giveUpTimer?.close()
        giveUpTimer = null
        backoffMs = FIRST_BACKOFF_MS
        reportedSinceAck.clear()
        calls = calls ?: Calls(platform, connection, host.tools)
        host.tools.mirrorTo(connection)
        host.events.mirrorTo(connection.takeIf { granted.eventRegistry })
        queuedEvents.forEach(connection::send)
        queuedEvents.clear()
        host.enter(SessionState.Active(granted.alias))
        if (inBackground) onBackground()
    }

    private fun retry() {
        dropConnection(CloseCode.GOING_AWAY, reason = "")
        awaitResume()
        if (inBackground) return
        attemptTimer = platform.loop.after((platform.random() * backoffMs).toLong(), ::dial)
        backoffMs = minOf(backoffMs * 2, MAX_BACKOFF_MS)
    }

    private fun awaitResume() {
        val graceMs = ack?.graceMs ?: return
        giveUpTimer = giveUpTimer ?: platform.loop.after(graceMs) { end("grace_expired") }
        host.enter(SessionState.Reconnecting)
    }

    private fun dropConnection(code: Int, reason: String) {
        attemptTimer?.close()
        host.tools.mirrorTo(null)
        host.events.mirrorTo(null)
        calls?.abandon()
        calls = null
        connection?.close(code, reason)
        connection = null
    }
}
