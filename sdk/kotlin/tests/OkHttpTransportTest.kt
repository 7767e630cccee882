package appduct.live

import java.net.ServerSocket
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit
import kotlin.test.assertContains
import kotlin.test.assertEquals
import org.junit.Test

/** The real transport against a loopback server that misbehaves. */
class OkHttpTransportTest {
    /** Dials a server that answers the handshake with [reply], and gives how the socket ends. */
    private fun endAfter(keepaliveMs: Long = 60_000, onText: () -> Unit = {}, reply: (upgrade: String, port: Int) -> String): SocketEnd {
        val ended = CompletableFuture<SocketEnd>()
        val listener = object : SocketListener {
            override fun onOpen() {}

            override fun onText(text: String) = onText()

            override fun onDrained() {}

            override fun onEnd(end: SocketEnd) {
                ended.complete(end)
            }
        }
        ServerSocket(0, 1, loopback).use { server ->
            server.soTimeout = 60_000
            OkHttpTransport.dial(DaemonEndpoint(loopback, server.localPort, emptySet()), keepaliveMs, listener)
            server.accept().use { peer ->
                peer.getOutputStream().write(reply(peer.readUpgrade(), server.localPort).toByteArray(Charsets.ISO_8859_1))
                return ended.get(60, TimeUnit.SECONDS)
            }
        }
    }

    @Test
    fun `a close that is never answered is given up, once all has been written`() {
        val (opened, unanswered) = List(2) { CompletableFuture<Unit>() }
        val listener = object : SocketListener {
            override fun onOpen() {
                opened.complete(Unit)
            }

            override fun onText(text: String) {}

            override fun onDrained() {}

            override fun onCloseUnanswered() {
                unanswered.complete(Unit)
            }

            override fun onEnd(end: SocketEnd) {}
        }
        ServerSocket(0, 1, loopback).use { server ->
            val socket = OkHttpTransport.dial(DaemonEndpoint(loopback, server.localPort, emptySet()), 60_000, listener)
            server.accept().use { peer ->
                peer.getOutputStream().write(peer.readUpgrade().toByteArray(Charsets.ISO_8859_1))
                opened.get(30, TimeUnit.SECONDS)
                socket.send("last")
                socket.close(CloseCode.NORMAL, "")
                unanswered.get(30, TimeUnit.SECONDS)
                // Two masked frames, of 4 bytes and of 2.
                assertEquals(18, peer.getInputStream().available())
            }
        }
    }

    @Test
    fun `a redirect is not followed`() {
        val end = endAfter { _, port -> "HTTP/1.1 302 Found\r\nLocation: http://127.0.0.1:$port/other\r\nContent-Length: 0\r\n\r\n" }
        assertContains(end.reason, "302")
    }

    @Test
    fun `a peer that stops answering pings is a lost socket`() {
        val end = endAfter(keepaliveMs = 1000) { upgrade, _ -> upgrade }
        assertEquals(1006, end.code)
        assertContains(end.reason, "pong")
    }

    @Test
    fun `a broken frame is a lost socket`() {
        assertEquals(1006, endAfter { upgrade, _ -> upgrade + "\u00ff\u00ff" }.code)
    }

    @Test
    fun `an error on the reading thread is a lost socket, not a crash`() {
        val end = endAfter(onText = { throw OutOfMemoryError("a huge message") }) { upgrade, _ -> upgrade + "\u0081\u0001x" }
        assertEquals("a huge message", end.reason)
    }
}
