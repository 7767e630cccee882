package appduct.live

import java.net.Proxy
import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicLong
import javax.net.ssl.SSLContext
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancel
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import okhttp3.Dispatcher
import okhttp3.OkHttpClient
import okhttp3.Request
import okhttp3.Response
import okhttp3.WebSocket
import okhttp3.WebSocketListener

internal object OkHttpTransport : Transport {
    override fun dial(endpoint: Endpoint, keepaliveMs: Long, listener: SocketListener): Socket =
        OkHttpSocket(listener).apply { connect(endpoint, keepaliveMs) }
}

/**
 * OkHttp closes a socket whose queue passes 16 MiB, so frames wait in ours while it holds more than this. With as much
 * again in ours, the socket is congested.
 */
private const val QUEUE_BYTES = 128L shl 10

/** OkHttp does not say when its queue has drained. */
private const val DRAIN_POLL_MS = 5L

/** A daemon that is running answers a close well within this. One that is frozen reads it when it wakes. */
private const val CLOSE_ANSWER_MS = 200L

private class OkHttpSocket(private val listener: SocketListener) : WebSocketListener(), Socket {
    private val writer = CoroutineScope(Dispatchers.IO)
    private val writes = Channel<() -> Unit>(Channel.UNLIMITED)
    private val queuedChars = AtomicLong()

    @Volatile private var webSocket: WebSocket? = null

    @Volatile private var opened = false

    override val isCongested get() = queuedChars.get() > QUEUE_BYTES

    fun connect(endpoint: Endpoint, keepaliveMs: Long) {
        // OkHttp lets anything but an IOException escape its thread, which ends an Android app.
        // A missing INTERNET permission is one such.
        val reader = Executors.newSingleThreadExecutor { task ->
            sdkThread(task).apply { setUncaughtExceptionHandler { _, thrown -> fail(thrown) } }
        }
        val client = OkHttpClient.Builder()
            .dispatcher(Dispatcher(reader))
            .proxy(Proxy.NO_PROXY)
            .followRedirects(false)
            .pingInterval(keepaliveMs.coerceIn(1_000, 3_600_000), TimeUnit.MILLISECONDS)
        if (endpoint.pins.isNotEmpty()) {
            val keys = PinnedKeys(endpoint.pins)
            val tls = SSLContext.getInstance("TLS").apply { init(null, arrayOf(keys), null) }
            client.sslSocketFactory(tls.socketFactory, keys).hostnameVerifier(keys)
        }
        val socket = client.build().newWebSocket(Request.Builder().url(endpoint.url).build(), this)
        webSocket = socket
        reader.shutdown()
        writer.launch {
            for (write in writes) {
                while (socket.queueSize() > QUEUE_BYTES) delay(DRAIN_POLL_MS)
                write()
            }
            while (socket.queueSize() > 0) delay(DRAIN_POLL_MS)
            delay(CLOSE_ANSWER_MS)
            listener.onCloseUnanswered()
        }
    }

    override fun send(text: String) {
        queuedChars.addAndGet(text.length.toLong())
        writes.trySend {
            webSocket?.send(text)
            val left = queuedChars.addAndGet(-text.length.toLong())
            if (left <= QUEUE_BYTES && left + text.length > QUEUE_BYTES) listener.onDrained()
        }
    }

    override fun close(code: Int, reason: String) {
        if (opened) writes.trySend { webSocket?.close(code, reason) } else webSocket?.cancel()
        writes.close()
    }

    override fun onOpen(webSocket: WebSocket, response: Response) {
        opened = true
        listener.onOpen()
    }

    override fun onMessage(webSocket: WebSocket, text: String) = listener.onText(text)

    override fun onClosing(webSocket: WebSocket, code: Int, reason: String) {
        writer.cancel()
        webSocket.close(CloseCode.NORMAL, null)
        listener.onEnd(SocketEnd(code, reason))
    }

    override fun onFailure(webSocket: WebSocket, t: Throwable, response: Response?) = fail(t)

    private fun fail(cause: Throwable) {
        writer.cancel()
        webSocket?.cancel()
        listener.onEnd(SocketEnd(cause))
    }
}
