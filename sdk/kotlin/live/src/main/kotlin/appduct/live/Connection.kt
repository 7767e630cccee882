package appduct.live

import kotlinx.coroutines.Job
import org.json.JSONObject

/** One socket, as frames, on the loop. Once it has ended or been closed, its [owner] hears nothing more from it. */
internal class Connection(private val platform: Platform, @Volatile var frames: Frames, private val owner: Owner) : SocketListener {
    interface Owner {
        fun onOpen(connection: Connection)

        fun onFrame(connection: Connection, frame: JSONObject)

        fun onUnreadable()

        /** The socket has room again. */
        fun writeWaiting()

        fun onEnd(end: SocketEnd)
    }

    private var socket: Socket? = null
    private val ended = Job()

    var isOver = false
        private set

    val isCongested: Boolean get() = socket?.isCongested == true

    fun dial(endpoint: Endpoint, keepaliveMs: Long) {
        runCatching { socket = platform.transport.dial(endpoint, keepaliveMs, this) }.onFailure { onEnd(SocketEnd(it)) }
    }

    fun send(frame: Json) {
        if (!isOver) socket?.send(frame.text)
    }

    fun send(type: String, vararg fields: Pair<String, Any?>) = send(frames.build(type, *fields))

    fun close(code: Int, reason: String) {
        if (!isOver) socket?.close(code, reason)
        isOver = true
    }

    /** Calls [task] once the socket has ended, or has nothing more to write after a [close]. */
    fun whenEnded(task: () -> Unit) {
        ended.invokeOnCompletion { task() }
    }

    override fun onOpen() = unlessOver { owner.onOpen(this) }

    override fun onText(text: String) {
        // Deep nesting overflows org.json's stack, so this catches errors too.
        val frame = if (text.length > MAX_FRAME_BYTES) null else runCatching { JSONObject(text) }.getOrNull()
        unlessOver { if (frame == null) owner.onUnreadable() else owner.onFrame(this, frame) }
    }

    override fun onDrained() = unlessOver(owner::writeWaiting)

    override fun onCloseUnanswered() {
        ended.complete()
    }

    override fun onEnd(end: SocketEnd) {
        ended.complete()
        unlessOver {
            isOver = true
            owner.onEnd(end)
        }
    }

    private fun unlessOver(task: () -> Unit) = platform.loop.post { if (!isOver) task() }
}
