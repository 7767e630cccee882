package appduct.live

import appduct.AppductException.Kind
import java.util.concurrent.ArrayBlockingQueue
import java.util.concurrent.atomic.AtomicInteger

private const val MAX_WAITING_REPORTS = 256

/**
 * Encodes and numbers an event on the thread that posts it. However fast that is done, the loop has one task waiting,
 * which tells the listener what went wrong and calls [onPosted].
 */
internal class EventIntake(private val loop: Loop, private val host: Host, private val onPosted: () -> Unit) {
    private val notice = CoalescedTask(loop, ::catchUp)
    private val reports = ArrayBlockingQueue<String>(MAX_WAITING_REPORTS)
    private val reportsLeftOut = AtomicInteger()
    private val pushedOut = AtomicInteger()

    /** [payloadError] takes the payload's place, and is not reported: it comes from a binding, which has told the app. */
    fun post(name: String, payloadError: String? = null, payload: () -> Any?) {
        // An event ends a series of identical logs.
        host.logs.flush()
        runCatching { requireText("name", name) }
            .onSuccess { pushedOut.addAndGet(host.run.events.add(encode(name, payloadError, payload))) }
            .onFailure { report("The event ${quoted(name)} was not sent: ${it.describe()}") }
        notice.schedule()
    }

    private fun encode(name: String, payloadError: String?, payload: () -> Any?): Json {
        val ts = loop.nowMs()
        fun event(content: Pair<String, Any?>) = encodeJson(presentFields("name" to name, "ts" to ts, content), MAX_ITEM_BYTES)

        if (!payloadError.isNullOrEmpty()) return event("payload_error" to payloadError.cutTo(MAX_TEXT_LENGTH))
        return runCatching { event("payload" to payload()?.let { encodeJson(it, MAX_ITEM_BYTES) }) }.getOrElse {
            val why = it.describe().cutTo(1000)
            report("The event ${quoted(name)} goes without its payload: $why")
            event("payload_error" to "The app could not send the payload: $why.")
        }
    }

    private fun report(message: String) {
        if (!reports.offer(message)) reportsLeftOut.incrementAndGet()
    }

    private fun catchUp() {
        onPosted()
        repeat(reports.size) { host.report(Kind.EVENT_DROPPED, reports.remove()) }
        val others = reportsLeftOut.getAndSet(0)
        if (others > 0) host.report(Kind.EVENT_DROPPED, "$others more event(s) had a name or a payload that cannot be sent")
        val lost = pushedOut.getAndSet(0)
        // An app that nobody has connected to is not at fault. Its first reader will find the gap in the numbers.
        if (lost > 0 && host.expectsDaemon) host.report(Kind.EVENT_DROPPED, "The buffer is full, so its oldest $lost event(s) are lost")
    }
}
