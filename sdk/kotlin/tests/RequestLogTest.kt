package appduct.live

import appduct.Appduct
import appduct.AppductOptions
import appduct.okHttpInterceptor
import com.sun.net.httpserver.HttpExchange
import com.sun.net.httpserver.HttpServer
import java.io.IOException
import java.net.InetAddress
import java.net.InetSocketAddress
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import java.util.zip.GZIPOutputStream
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import okhttp3.Call
import okhttp3.OkHttpClient
import okhttp3.Request
import okhttp3.RequestBody.Companion.toRequestBody
import org.junit.After
import org.junit.Test

private val absent = mapOf("\$absent" to true)

/** The interceptor, in an app's own client, against a server on loopback. */
class RequestLogTest {
    private val rig = Rig().activate()
    private val server = HttpServer.create(InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0).apply { start() }
    private val url = "http://127.0.0.1:${server.address.port}/api/checkout?step=2"

    @After
    fun stopServer() = server.stop(0)

    private fun call(sdk: Appduct = rig.sdk, respond: HttpExchange.() -> Unit): Call {
        server.createContext("/") { it.use(respond) }
        val request = Request.Builder().url(url).header("Authorization", "secret-header").post("secret-body".toRequestBody())
        return OkHttpClient.Builder().addInterceptor(sdk.okHttpInterceptor()).build().newCall(request.build())
    }

    private fun HttpExchange.send(status: Int, text: String) {
        sendResponseHeaders(status, text.toByteArray().size.toLong())
        responseBody.write(text.toByteArray())
    }

    private fun Call.text() = execute().use { it.body!!.string() }

    private fun assertLogged(level: String, message: String, vararg request: Pair<String, Any?>) {
        val log = rig.frames().single().children("logs").single()
        val details = mapOf("method" to "POST", "url" to url, *request)
        val line = mapOf("\$regex" to "^POST /api/checkout $message")
        assertMatches(mapOf("name" to "request", "level" to level, "message" to line, "request" to details), log)
        assertFalse("secret" in log.toString())
    }

    @Test
    fun `a success has its size and no body`() {
        assertEquals("secret-answer", call { send(200, "secret-answer") }.text())
        assertLogged("info", """200 \(\d+ ms\)$""", "status" to 200, "bytes" to 13, "body" to absent)
    }

    @Test
    fun `a failure has the start of its response, and the app still reads all of it`() {
        val answer = "é".repeat(100_000)
        assertEquals(answer, call { send(500, answer) }.text())
        assertLogged("error", "500", "status" to 500, "bytes" to 200_000, "body" to "é".repeat(511) + "…")
    }

    @Test
    fun `a compressed failure is logged as text`() {
        val call = call {
            responseHeaders.add("Content-Encoding", "gzip")
            sendResponseHeaders(404, 0)
            GZIPOutputStream(responseBody).use { it.write("No such cart".toByteArray()) }
        }
        assertEquals("No such cart", call.text())
        assertLogged("error", "404", "bytes" to absent, "body" to "No such cart")
    }

    @Test
    fun `a streamed failure reaches the app before it ends`() {
        val hasBegun = CountDownLatch(1)
        val call = call {
            sendResponseHeaders(503, 0)
            responseBody.apply { write("first\n".toByteArray()) }.flush()
            hasBegun.await()
            responseBody.write("second\n".toByteArray())
        }
        val response = try {
            call.execute()
        } finally {
            hasBegun.countDown()
        }
        assertEquals("first\nsecond\n", response.body!!.string())
        assertLogged("error", "503", "body" to "first\n")
    }

    @Test
    fun `a failure whose body has not begun reaches the app at once, as it does without the SDK`() {
        for (sdk in listOf(Appduct(AppductOptions(debug = false)), rig.sdk)) {
            val hasResponse = CountDownLatch(1)
            val call = call(sdk) {
                sendResponseHeaders(503, 0)
                responseBody.flush()
                responseBody.write("held back: ${!hasResponse.await(5, TimeUnit.SECONDS)}".toByteArray())
            }
            val response = call.execute()
            hasResponse.countDown()
            assertEquals("held back: false", response.body!!.string())
            server.removeContext("/")
        }
        assertLogged("error", "503", "body" to "held back: false")
    }

    @Test
    fun `a failure that the app closes unread still has the start of its response`() {
        call { send(500, "No") }.execute().close()
        assertLogged("error", "500", "body" to "No")
    }

    @Test
    fun `a failure that the app leaves open is logged once, without its body`() {
        val response = call { send(500, "No") }.execute()
        rig.loop.advance(500)
        assertEquals("No", response.body!!.string())
        assertLogged("error", "500", "body" to absent)
    }

    @Test
    fun `a failure that a handler leaves open is logged before its answer`() {
        val frames = rig.call { call { send(500, "No") }.execute().code }
        assertEquals(listOf("log_batch", "tool_result"), frames.map { it["type"] })
    }

    @Test
    fun `a network failure has no status, and is thrown as it was`() {
        assertFailsWith<IOException> { call {}.execute() }
        assertLogged("error", """failed \(\d+ ms\): \w+Exception""", "status" to absent)
    }

    @Test
    fun `a call that the app cancels is no problem`() {
        assertFailsWith<IOException> { call {}.apply { cancel() }.execute() }
        assertLogged("info", "cancelled", "status" to absent)
    }

    @Test
    fun `an inert interceptor passes the request on`() {
        assertEquals("No", call(Appduct(AppductOptions(debug = false))) { send(500, "No") }.text())
    }
}
