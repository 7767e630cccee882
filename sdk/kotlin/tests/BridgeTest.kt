package appduct.live

import appduct.AppductException.Kind
import appduct.SessionState
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue
import kotlinx.coroutines.awaitCancellation
import org.junit.Test

private const val TOOL = """{"name":"t","description":"A tool.","input_schema":{"required":["x"]},"timeout_ms":2000}"""

class BridgeTest {
    private val rig = Rig().activate()
    private val bridge = rig.sdk.bridge

    private fun call(handler: suspend (String) -> String): List<Fields> {
        bridge.registerTool(TOOL) { handler(it) }
        rig.frames()
        rig.receive(mapOf("type" to "tool_call", "id" to "c1", "name" to "t", "args" to mapOf("a" to listOf(1, "é"))))
        return rig.frames()
    }

    @Test
    fun `descriptors go as they are, until they are withdrawn`() {
        val event = """{"name":"e","description":"An event."}"""
        listOf(bridge.registerTool(TOOL) { "{}" }, bridge.registerEvent(event)).forEach { it.close() }
        val frames = rig.frames()
        assertEquals(listOf(parse(TOOL), parse(event)), listOf(frames[0]["tool"], frames[1]["event"]))
        assertEquals(listOf("remove" to "t", "remove" to "e"), frames.drop(2).map { it["operation"] to it["name"] })
    }

    @Test
    fun `a descriptor that cannot be sent is refused`() {
        for (json in listOf("", "[]", "{}", """{"name":"t","description":"${"x".repeat(MAX_FRAME_BYTES)}"}""")) {
            assertContains(assertFailsWith<IllegalArgumentException> { bridge.registerTool(json) { "{}" } }.describe(), "Invalid tool")
            assertFailsWith<IllegalArgumentException> { bridge.registerEvent(json) }
        }
        rig.assertSilent()
    }

    @Test
    fun `a handler gets unchecked args, and its reply is the answer`() {
        val echoed = call { """{"result":$it,"redact":true}""" }.single()
        assertMatches(parse("""{"type":"tool_result","result":{"a":[1,"é"]},"redact":true,"after":0}"""), echoed)

        val empty = call { "{}" }.single()
        assertTrue("result" in empty && empty["result"] == null && "redact" !in empty)

        val error = """{"type":"tool_input_validation_error","message":"No x.","details":{"at":"x"}}"""
        assertMatches(parse("""{"type":"tool_error","error":$error}"""), call { """{"error":$error}""" }.single())
    }

    @Test
    fun `a reply that is unreadable, too big or late is an error`() {
        fun assertFails(type: String, frames: List<Fields>) = assertEquals(type, frames.single().child("error")["type"])

        assertFails("tool_execution_error", call { "{" })
        assertFails("tool_serialization_error", call { """{"result":"${"x".repeat(MAX_FRAME_BYTES)}"}""" })
        assertEquals(emptyList(), call { awaitCancellation() })
        rig.loop.advance(2000)
        assertFails("tool_timeout", rig.frames())
    }

    @Test
    fun `events share the app's numbers, and only an unreadable payload is reported`() {
        rig.sdk.postEvent("native")
        bridge.postEvent("object", """{"a":"\ud800"}""", null)
        bridge.postEvent("none", null, null)
        bridge.postEvent("told", null, "It has a cycle.")
        assertEquals(emptyList(), rig.errorKinds)
        bridge.postEvent("broken", "{", null)

        val events = rig.events()
        assertEquals((1L..5L).toList(), events.map { it["number"] })
        assertEquals(listOf(null, mapOf("a" to "\uFFFD"), null, null, null), events.map { it["payload"] })
        assertEquals("It has a cycle.", events[3]["payload_error"])
        assertContains(events[4].text("payload_error"), "could not send")
        assertEquals(listOf(Kind.EVENT_DROPPED), rig.errorKinds)
    }

    @Test
    fun `a log keeps its fields, and one that is malformed is left out`() {
        val request = """{"method":"GET","url":"http://shop/","status":500,"ms":1.5,"bytes":2,"body":"no"}"""
        val entry = """{"name":"request","level":"error","message":"m","stack":["f (a.js:1)"],"count":3,"request":$request}"""
        bridge.log("""{"name":"log","level":"loud","message":""}""")
        bridge.log(entry)
        assertSameJson(listOf(parse(entry)), rig.frames().single().children("logs").map { it - "ts" - "after" })
    }

    @Test
    fun `a log that is handed over late keeps its place among the events`() {
        repeat(3) { bridge.postEvent("tick", null, null) }
        bridge.log("""{"name":"log","level":"info","message":"late","events_since":2}""")
        assertEquals(1, rig.frames().single { "logs" in it }.children("logs").single()["after"])
    }

    @Test
    fun `it says whether the latest daemon takes logs`() {
        assertTrue(bridge.takesLogs)
        rig.resume("logs_received" to null)
        rig.frames()
        assertFalse(bridge.takesLogs)
    }

    @Test
    fun `a task in order runs after what an earlier link caused`() {
        var heard: List<Kind>? = null
        rig.connect("nonsense")
        bridge.inOrder { heard = rig.listener.errorKinds }
        rig.loop.advance(0)
        assertEquals(listOf(Kind.INVALID_LINK), heard)
    }

    @Test
    fun `a listener hears until it is removed`() {
        val second = RecordingListener()
        bridge.addListener(second).use {
            rig.drop()
            rig.connect("nonsense")
            rig.frames()
        }
        rig.sdk.disconnect()
        assertEquals(SessionState.Closed("disconnected"), rig.state)
        assertEquals(listOf(SessionState.Reconnecting) to listOf(Kind.INVALID_LINK), second.states.toList() to second.errorKinds)
    }
}
