package appduct.live

import appduct.Appduct
import appduct.AppductException
import appduct.AppductException.Kind
import appduct.AppductOptions
import appduct.Device
import appduct.EventDescriptor
import appduct.SessionState
import javax.net.ssl.SSLHandshakeException
import kotlin.random.Random
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertTrue
import org.json.JSONObject
import org.junit.Test

/** What the shared scenarios leave to each SDK. */
class SessionTest {
    private val rig = Rig()
    private val wrongKey = SSLHandshakeException("").initCause(PinMismatchException("sha256/other"))

    @Test
    fun `a link delivered again leaves its session alone, even once it has expired`() {
        rig.activate().connect()
        rig.loop.advance(3_600_000)
        rig.connect()
        rig.assertSilent()
        assertEquals(emptyList(), rig.errorKinds)
        assertEquals(listOf(SessionState.Connecting, SessionState.Active("app")), rig.listener.states)
    }

    @Test
    fun `other urls are left to the app`() {
        assertFalse(rig.sdk.handleUrl(null))
        assertFalse(rig.sdk.handleUrl("shop:///products/7"))
        assertEquals(emptyList(), rig.errorKinds)
    }

    @Test
    fun `an unreachable daemon is reported once and tried for a while`() {
        rig.connect()
        rig.refuse()
        rig.loop.advance(250)
        rig.refuse()
        assertEquals(SessionState.Connecting, rig.state)
        rig.loop.advance(3_600_000)
        assertEquals(listOf(Kind.CONNECTION_FAILED), rig.errorKinds)
        assertEquals(SessionState.Closed("link_expired"), rig.state)
        assertTrue(rig.loop.isIdle)
    }

    @Test
    fun `a wrong key ends a claim`() {
        rig.connect()
        rig.refuse(wrongKey)
        assertEquals(SessionState.Closed("pin_mismatch"), rig.state)
        assertEquals(listOf(Kind.PIN_MISMATCH), rig.errorKinds)
    }

    @Test
    fun `a claim in flight finishes before the app goes to the background`() {
        rig.connect()
        rig.accept()
        rig.sdk.onBackground()
        rig.ack()
        assertEquals(SessionState.Reconnecting, rig.state)
        assertEquals(1001 to "app_backgrounded", rig.socket.closedWith)
    }

    @Test
    fun `a link that arrives just before the foreground call is dialled once`() {
        rig.sdk.onBackground()
        rig.activate()
        rig.sdk.onForeground()
        rig.assertSilent()
    }

    @Test
    fun `grace runs out in the background, and queued events are reported`() {
        rig.activate().sdk.onBackground()
        rig.assertSilent()
        rig.sdk.postEvent("away")
        rig.loop.advance(600_000)
        rig.sdk.onForeground()
        rig.assertSilent()
        assertEquals(SessionState.Closed("grace_expired"), rig.state)
        assertEquals(listOf(Kind.EVENT_DROPPED), rig.errorKinds)
    }

    @Test
    fun `a resume pings at the daemon's interval`() {
        rig.activate("keepalive_interval_s" to 2.5).resume()
        assertEquals(2500, rig.socket.keepaliveMs)
    }

    @Test
    fun `a long device name is cut to fit the claim`() {
        val rig = Rig(device = Device(model = "m".repeat(300)))
        rig.connect()
        rig.accept()
        assertEquals(mapOf("device_model" to "m".repeat(256)), rig.nextFrame().filterKeys { it.startsWith("device") })
    }

    @Test
    fun `a descriptor too big for a frame throws`() {
        val schema = JSONObject().put("description", "x".repeat(MAX_FRAME_BYTES))
        assertFailsWith<IllegalArgumentException> { rig.sdk.registerEvent(EventDescriptor("big", "An event.", schema)) }
    }

    @Test
    fun `a malformed pin of the app's own throws`() {
        assertFailsWith<IllegalArgumentException> { Appduct(AppductOptions(debug = false, pins = setOf("abc"))) }
    }

    @Test
    fun `a payload is taken as it was when posted`() {
        val payload = mutableListOf(1)
        rig.activate().sdk.postEvent("list", payload)
        payload += 2
        assertEquals(listOf(1), rig.events().single()["payload"])
    }

    @Test
    fun `nothing works after close`() {
        rig.activate().sdk.close()
        rig.connect()
        repeat(2) {
            rig.sdk.postEvent("late")
            rig.assertSilent()
        }
        assertEquals(listOf(Kind.EVENT_DROPPED), rig.errorKinds)
        assertEquals(SessionState.Closed("disconnected"), rig.state)
        assertTrue(rig.loop.isIdle)
    }

    @Test
    fun `a listener that throws harms nothing`() {
        class Quiet : Error() {
            override fun printStackTrace() {}
        }
        val rig = Rig(
            listener = object : RecordingListener() {
                override fun onStateChanged(state: SessionState) = throw Quiet()

                override fun onError(error: AppductException) = throw Quiet()
            },
        )
        rig.activate().sdk.postEvent("")
        rig.sdk.postEvent("next")
        assertEquals("next", rig.events().single()["name"])
    }

    @Test
    fun `the daemon's copy of the declarations always catches up`() {
        val random = Random(7)
        val declared = HashMap<String, String>()
        val disposers = ArrayList<() -> Unit>()
        val mirrored = HashMap<Any?, Any?>()
        rig.activate()
        repeat(1000) { step ->
            val name = "e${random.nextInt(8)}"
            when (random.nextInt(5)) {
                0 -> rig.resume()
                1, 2 -> disposers.randomOrNull(random)?.invoke()
                else -> {
                    val registration = rig.sdk.registerEvent(EventDescriptor(name, "$step"))
                    declared[name] = "$step"
                    disposers += { registration.close().also { declared.remove(name, "$step") } }
                    if (disposers.size > 12) disposers.removeAt(0)
                }
            }
            for (frame in rig.frames()) {
                if ("events" in frame) mirrored.clear()
                mirrored.remove(frame["name"])
                val added = if ("events" in frame) frame.children("events") else listOfNotNull(frame["event"]?.asFields())
                added.associateTo(mirrored) { it["name"] to it["description"] }
            }
            assertEquals<Map<*, *>>(declared, mirrored)
        }
        assertIs<SessionState.Active>(rig.state)
    }
}
