package appduct.live

import appduct.AppductException.Kind
import appduct.SessionState
import java.io.Closeable
import org.json.JSONObject

private const val ACK_TIMEOUT_MS = 10_000L
private const val FIRST_BACKOFF_MS = 500L
private const val MAX_BACKOFF_MS = 3_000L

/** How long a link's daemon may be out of reach. The link's own expiry is no guide, since this device's clock may be wrong. */
private const val CLAIM_PATIENCE_MS = 300_000L

private val reasonsToUnpair = setOf("revoked", "unknown_session", "invalid_resume_token")

/** After these closes, someone meant the app to be gone. */
internal val reasonsToStayAway = setOf("revoked", "session_replaced")

/** The life of one ticket: its claim, its resumes and its end. It runs on the loop. */
internal class Session(
    private val platform: Platform,
    private val host: Host,
    private val pairing: Pairing,
    private var ticket: Ticket,
    private val owner: Owner,
) : Connection.Owner {
    interface Owner {
        /** An attempt to connect has failed. The owner may end the session for it. */
        fun onSilence()

        /** The session has ended, and not by the app's choice. */
        fun onFailed(ticket: Ticket, reason: String)
    }

    /** What lasts from an ack to the end of its socket. */
    private class Active(val writer: OrderedWriter, val calls: Calls, val knowsRuns: Boolean)

    private val run = host.run
    private val url = ticket.endpoint.url
    private val keepsPairing get() = pairing.isStored && endpoint !is Relay
    private var keepaliveMs = Ack.DEFAULT_KEEPALIVE_MS
    private var graceMs = Ack.DEFAULT_GRACE_MS
    private var connection: Connection? = null
    private var active: Active? = null

    /** Set from a dial until the peer has met it, where the ticket needs a proof. */
    private var challenge: Challenge? = null

    /** The wait for an ack, or the wait before the next dial. */
    private var attemptTimer: Closeable? = null

    /** Runs while the session is not active, unless a stored pairing or a relay can outlast the grace period. */
    private var giveUpTimer: Closeable? = null
    private var backoffMs = FIRST_BACKOFF_MS
    private val reportedSinceAck = HashSet<Kind>()
    private var inBackground = false
    private val awaitingReceipt = ArrayDeque<() -> Unit>()
    private var wasAcked = false

    var isOver = false
        private set

    /** Whether it is a stored pairing that has been tried, and has never answered. */
    var isSilent = false
        private set

    val endpoint: Endpoint = ticket.endpoint

    fun start() {
        host.enter(if (ticket.isClaimed) SessionState.Reconnecting else SessionState.Connecting)
        if (ticket.isLink) giveUpTimer = platform.loop.after(CLAIM_PATIENCE_MS) { fail("link_expired") }
        dial()
    }

    fun onBackground() {
        inBackground = true
        // A claim in flight is left to finish: its token works only once.
        if (ticket.isLink) return
        dropConnection(CloseCode.GOING_AWAY, "app_backgrounded")
        awaitResume()
    }

    fun onForeground() {
        val wasPaused = inBackground && connection?.isOver != false
        inBackground = false
        if (!wasPaused) return
        backoffMs = FIRST_BACKOFF_MS
        dial()
    }

    /** Ends the session by the app's own choice. The daemon takes a clean close to mean that it has every event. */
    fun leave(reason: String, expectsNextRun: Boolean = false) {
        active?.run {
            writer.writeAll()
            if (knowsRuns && expectsNextRun) connection?.send("app_closing", "running" to calls.runningIds)
            dropConnection(CloseCode.NORMAL, "app_closed")
        }
        end(reason)
    }

    /** Calls [onDone] once the daemon has every log so far, or the present attempt to reach it has failed. */
    fun deliverLogs(onDone: () -> Unit) {
        if (connection?.isOver != false) return onDone()
        awaitingReceipt += onDone
        active?.let(::requestReceipt)
    }

    fun whenSocketEnded(task: () -> Unit) = connection?.whenEnded(task) ?: task()

    override fun onOpen(connection: Connection) =
        challenge?.let { connection.send("session_hello", "nonce" to it.nonce) } ?: sendTicket(connection)

    override fun onFrame(connection: Connection, frame: JSONObject) {
        challenge?.let { return if (it.isMetBy(frame)) sendTicket(connection) else distrustPeer() }
        val active = active ?: return Ack.from(frame)?.let { activate(connection, it) } ?: Unit
        if (frame.opt("session_id") != ticket.sessionId) return
        when (frame.opt("type")) {
            "tool_call" -> active.calls.start(frame)
            "tool_cancel" -> active.calls.cancel(frame)
            "run_check" -> if (active.knowsRuns) connection.send("run_alive")
            "receipt" -> awaitingReceipt.removeFirstOrNull()?.invoke()
        }
    }

    override fun onUnreadable() {
        if (challenge != null) return distrustPeer()
        host.report(Kind.UNREADABLE_FRAME, "Ignored a message from the daemon that is too big, too deep or not a JSON object")
    }

    override fun writeWaiting() {
        active?.writer?.write()
    }

    override fun onEnd(end: SocketEnd) {
        val mismatch = generateSequence(end.cause) { it.cause }.firstOrNull { it is PinMismatchException }
        val obstacle = if (endpoint.isLoopback) null else platform.localNetworkObstacle()
        when {
            isFinal(end) -> onFinalClose(end)
            end.code == CloseCode.RESTART && end.reason == "run_ended" && run.isContinued -> {
                loseConnection()
                run.leaveSession()
                dial()
            }
            mismatch != null -> {
                val advice = "If its key was changed, pair the app again"
                host.report(Kind.PIN_MISMATCH, "Refused the daemon at $url: ${mismatch.message}. $advice", end.cause)
                fail("pin_mismatch")
            }
            // Android gives no error of its own: the connection only times out.
            obstacle != null -> {
                reportOnce(Kind.LOCAL_NETWORK_DENIED, "Cannot reach $url: $obstacle", end.cause)
                retry()
            }
            else -> {
                if (ticket.isLink) reportOnce(Kind.CONNECTION_FAILED, "Cannot reach $url: ${quoted(end.reason)}", end.cause)
                retry()
            }
        }
    }

    private fun isFinal(end: SocketEnd): Boolean {
        // A relay's own close says nothing of the session.
        if (endpoint is Relay) return end.reason in reasonsToStayAway || (end.code == CloseCode.POLICY && active != null)
        return end.code == CloseCode.NORMAL || (end.code == CloseCode.POLICY && end.reason != "pre_claim_timeout")
    }

    private fun onFinalClose(end: SocketEnd) {
        if (end.code == CloseCode.POLICY) host.report(Kind.REFUSED, "The daemon ended the session: ${quoted(end.reason)}")
        // A peer that has not proved itself cannot take the pairing away.
        if (ticket.isClaimed && challenge == null && end.reason in reasonsToUnpair) pairing.replace(null)
        fail(end.reason)
    }

    private fun distrustPeer() {
        host.report(Kind.PIN_MISMATCH, "The program at $url did not prove that it is this app's daemon, so no token was sent")
        retry()
    }

    private fun reportOnce(kind: Kind, message: String, cause: Throwable?) {
        if (reportedSinceAck.add(kind)) host.report(kind, message, cause)
    }

    private fun dial() {
        attemptTimer?.close()
        attemptTimer = platform.loop.after(ACK_TIMEOUT_MS) {
            onEnd(SocketEnd(CloseCode.NO_CLOSE_FRAME, "no answer in $ACK_TIMEOUT_MS ms"))
        }
        challenge = if (ticket.needsProof) Challenge(ticket) else null
        connection = Connection(platform, Frames(ticket.sessionId), this).apply { dial(endpoint, keepaliveMs) }
    }

    private fun sendTicket(connection: Connection) {
        challenge = null
        connection.send(connection.frames.opening(ticket, run, host.options.device, keepsPairing))
    }

    private fun activate(connection: Connection, ack: Ack) {
        ticket = ticket.after(ack)
        wasAcked = true
        isSilent = false
        // Before anything is sent: the token that was presented is good only until the app's next message.
        if (ticket.isClaimed) pairing.replace(ticket)
        connection.frames = Frames(ack.sessionId)
        keepaliveMs = ack.keepaliveMs
        graceMs = ack.graceMs
        attemptTimer?.close()
        giveUpTimer?.close()
        giveUpTimer = null
        backoffMs = FIRST_BACKOFF_MS
        reportedSinceAck.clear()

        run.isContinued = true
        run.events.holdsBursts = true
        val writer = OrderedWriter(connection, run, ack)
        val calls = Calls(platform, host, connection, writer)
        val active = Active(writer, calls, knowsRuns = ack.eventsReceived != null)
        this.active = active
        host.takesLogs = ack.logsReceived != null
        host.tools.mirrorTo(connection)
        host.events.mirrorTo(connection.takeIf { ack.eventRegistry })
        writer.write()
        repeat(awaitingReceipt.size) { requestReceipt(active) }
        host.enter(SessionState.Active(ack.alias))
        if (inBackground) onBackground()
    }

    private fun requestReceipt(active: Active) {
        if (!host.takesLogs) return awaitingReceipt.removeFirst()()
        active.writer.writeAll()
        connection?.send("receipt_request")
    }

    private fun retry() {
        loseConnection()
        if (inBackground) return
        attemptTimer = platform.loop.after((platform.random() * backoffMs).toLong(), ::dial)
        backoffMs = minOf(backoffMs * 2, MAX_BACKOFF_MS)
        isSilent = ticket.isClaimed && !wasAcked
        owner.onSilence()
    }

    private fun loseConnection() {
        dropConnection(CloseCode.GIVEN_UP, reason = "")
        if (ticket.isClaimed || wasAcked) awaitResume()
    }

    private fun awaitResume() {
        if (!pairing.isStored && endpoint !is Relay) giveUpTimer = giveUpTimer ?: platform.loop.after(graceMs) { fail("grace_expired") }
        host.enter(SessionState.Reconnecting)
    }

    private fun fail(reason: String) {
        end(reason)
        owner.onFailed(ticket, reason)
    }

    private fun end(reason: String) {
        isOver = true
        dropConnection(CloseCode.GIVEN_UP, reason = "")
        giveUpTimer?.close()
        run.events.holdsBursts = false
        if (!ticket.isLink && reason != "replaced" && run.events.hasWaiting(upTo = run.events.sendable)) {
            host.report(Kind.EVENT_DROPPED, "The session ended with events unsent. Only a later link in this process can take them")
        }
        host.enter(SessionState.Closed(reason))
    }

    private fun dropConnection(code: Int, reason: String) {
        attemptTimer?.close()
        host.tools.mirrorTo(null)
        host.events.mirrorTo(null)
        active?.calls?.abandon()
        active = null
        connection?.close(code, reason)
        while (awaitingReceipt.isNotEmpty()) awaitingReceipt.removeFirst()()
    }
}
