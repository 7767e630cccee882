package appduct.live

import appduct.LogLevel
import java.io.Closeable

private const val MAX_LOG_FRAMES = 16
private const val MAX_LOG_FRAME_LENGTH = 512
private const val MAX_METHOD_LENGTH = 128
private const val MAX_URL_LENGTH = 2048
private const val MAX_BODY_LENGTH = 512

/** How long repeats are counted before they are sent. */
private const val REPEAT_WAIT_MS = 1_000L

/** How long a failed request's entry waits for the app to read the response. */
private const val IMPROVEMENT_WAIT_MS = 500L

/** It has no [status] if the network failed, and a [body] only if the request did. */
internal class LoggedRequest(method: String, url: String, status: Int?, ms: Number, bytes: Long? = null, body: String? = null) {
    val fields = presentFields(
        "method" to method.shortened(MAX_METHOD_LENGTH),
        "url" to url.shortened(MAX_URL_LENGTH),
        "status" to status,
        "ms" to ms,
        "bytes" to bytes,
        "body" to body?.shortened(MAX_BODY_LENGTH),
    )
}

/** One entry, cut to what the daemon accepts. */
internal class Log(name: String, level: LogLevel, message: String, stack: List<String> = emptyList(), request: LoggedRequest? = null) {
    val json = encodeJson(
        presentFields(
            "name" to name,
            "level" to level.name.lowercase(),
            "message" to message.shortened(MAX_TEXT_LENGTH),
            "stack" to stack.take(MAX_LOG_FRAMES).map { it.shortened(MAX_LOG_FRAME_LENGTH) }.ifEmpty { null },
            "request" to request?.fields,
        ),
    )
}

/** Numbers logs on the thread that makes them. The first of a kind goes at once, and its repeats go later, as one entry. */
internal class LogIntake(private val loop: Loop, private val run: Run, onAdded: () -> Unit) {
    private val notice = CoalescedTask(loop, onAdded)
    private var latest: Json? = null
    private var latestMs = 0L
    private var latestAfter = 0L
    private var repeats = 0L
    private var repeatTimer: Closeable? = null
    private val unfinished = LinkedHashSet<Log>()

    /** A binding may hand a log over late, when [eventsSince] more events have been posted. */
    @Synchronized
    fun add(log: Log, count: Long = 1, eventsSince: Long = 0) {
        val after = run.events.position - eventsSince
        val isRepeat = log.json.text == latest?.text && after == latestAfter
        if (!isRepeat) numberRepeats()
        latest = log.json
        latestMs = loop.nowMs()
        latestAfter = after
        repeats += count
        if (isRepeat) repeatTimer = repeatTimer ?: loop.after(REPEAT_WAIT_MS, ::numberRepeats) else numberRepeats()
    }

    /** Adds [draft] shortly, or at the next [flush], unless the result is given a fuller entry first. */
    @Synchronized
    fun addUnlessImproved(draft: Log): (Log) -> Unit {
        unfinished += draft
        loop.after(IMPROVEMENT_WAIT_MS) { finish(draft, draft) }
        return { finish(draft, it) }
    }

    @Synchronized
    private fun finish(draft: Log, entry: Log) {
        if (unfinished.remove(draft)) add(entry)
    }

    /** Numbers all that is waiting. */
    @Synchronized
    fun flush() {
        unfinished.toList().forEach { finish(it, it) }
        numberRepeats()
    }

    @Synchronized
    private fun numberRepeats() {
        val repeated = latest?.takeIf { repeats > 0 } ?: return
        run.logs.add(repeated + encodeJson(presentFields("ts" to latestMs, "count" to repeats.takeIf { it > 1 })), latestAfter)
        repeats = 0
        repeatTimer?.close()
        repeatTimer = null
        notice.schedule()
    }

    /** Makes whatever comes next an entry of its own, and gives the highest number before it. */
    @Synchronized
    fun mark(): Long {
        flush()
        latest = null
        return run.logs.posted
    }
}

private fun String.shortened(limit: Int) = if (length <= limit) this else cutTo(limit - 1) + "…"
