package appduct.live

import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicBoolean
import okhttp3.ResponseBody
import okio.Buffer
import okio.ForwardingSource
import okio.buffer

/** More than enough for the text that a log keeps. */
private const val KEPT_BYTES = 4096L

/** As long as OkHttp itself goes on reading an HTTP/1 body that is closed early. */
private const val DISCARD_WAIT_MS = 100L

/** The same body, which tells [onStart] of its first text, or null, when the app first reads it or closes it. */
internal class WatchedBody(private val body: ResponseBody, private val onStart: (String?) -> Unit) : ResponseBody() {
    private val original = body.source()
    private val isUntouched = AtomicBoolean(true)

    private val watched = object : ForwardingSource(original) {
        override fun read(sink: Buffer, byteCount: Long): Long {
            if (isUntouched.getAndSet(false)) showStart()
            return super.read(sink, byteCount)
        }

        override fun close() {
            // The app has no use for the body, so a failure to read it is none of its business.
            if (isUntouched.getAndSet(false)) {
                runCatching {
                    original.timeout().deadline(DISCARD_WAIT_MS, TimeUnit.MILLISECONDS)
                    showStart()
                }
            }
            super.close()
        }
    }.buffer()

    override fun contentType() = body.contentType()

    override fun contentLength() = body.contentLength()

    override fun source() = watched

    /** Waits for the first bytes alone, as the app's own read would, and leaves them in place. */
    private fun showStart() {
        val hasText = original.request(1)
        contained {
            val charset = contentType()?.charset() ?: Charsets.UTF_8
            onStart(if (hasText) original.peek().readString(minOf(original.buffer.size, KEPT_BYTES), charset) else null)
        }
    }
}
