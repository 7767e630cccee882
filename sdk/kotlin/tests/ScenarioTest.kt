package appduct.live

import appduct.AppductException
import appduct.SessionState
import appduct.ToolCall
import java.io.Closeable
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNotNull
import kotlin.test.assertTrue
import kotlin.test.fail
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Job
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.job
import org.json.JSONObject
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized

@RunWith(Parameterized::class)
class ScenarioTest(@Suppress("unused") private val name: String, private val scenario: Fields) {
    private class HeldCall(val tool: String, val args: Any?, val context: ToolCall, val job: Job) {
        val outcome = CompletableDeferred<Any?>()
    }

    private val rig = Rig()
    private val registrations = HashMap<Any?, Closeable>()
    private val unexpectedCalls = ArrayDeque<HeldCall>()
    private val calls = HashMap<Any?, HeldCall>()

    @Test
    fun passes() = runSteps(scenario)

    private fun runSteps(holder: Fields) = holder.children("steps").forEachIndexed { index, step ->
        try {
            run(step)
            rig.loop.advance(0)
        } catch (failure: Throwable) {
            throw AssertionError("step $index (${step["do"]}): ${failure.message?.take(500)}", failure)
        }
    }

    private fun run(step: Fields) {
        val call by lazy { calls.getValue(step["call"]) }
        when (val action = step.text("do")) {
            "connect" -> connect(step)
            "disconnect" -> rig.sdk.disconnect()
            "background" -> rig.sdk.onBackground()
            "foreground" -> rig.sdk.onForeground()
            "registerTool" -> register("tool", step)
            "registerEvent" -> register("event", step)
            "dispose" -> registrations.getValue(step["registration"]).close()
            "post" -> rig.sdk.postEvent(step.text("name"), step["payload"])
            "resolve" -> call.outcome.complete(step["result"])
            "reject" -> call.outcome.completeExceptionally(RuntimeException(step.text("message")))
            "progress" -> call.context.reportProgress((step["progress"] as Number).toDouble(), step["message"] as String?)

            "accept" -> rig.accept()
            "refuse" -> rig.refuse()
            "receive" -> rig.socket.listener.onText(JSONObject(step.child("frame")).toString())
            "receiveText" -> rig.socket.listener.onText(step.text("text"))
            "drop" -> rig.drop(step.long("code").toInt(), step.text("reason"))

            "advance" -> rig.loop.advance(step.long("ms"))
            "group" -> runSteps(step)
            "expectFrame" -> assertMatches(step["frame"], rig.nextFrame())
            "expectRegistry" -> expectRegistry(step.text("kind"), step.texts("names"))
            "expectSilence" -> rig.assertSilent()
            "expectClosed" -> {
                val (code, reason) = assertNotNull(rig.socket.closedWith)
                assertMatches(step - "do", mapOf("code" to code, "reason" to reason))
            }
            "expectCall" -> {
                val next = unexpectedCalls.removeFirst()
                assertMatches(step - "do" - "as", mapOf("tool" to next.tool, "args" to next.args))
                calls[step["as"]] = next
            }
            "expectCancelled" -> assertTrue(call.job.isCancelled)
            "expectState" -> assertMatches(step - "do", describe(rig.state))
            "expectError" -> assertTrue(takeErrors().isNotEmpty())
            "expectNoError" -> assertEquals(emptyList(), takeErrors())
            "clearErrors" -> takeErrors()
            else -> fail("unknown step $action")
        }
    }

    private fun connect(step: Fields) {
        val earlierErrors = rig.errorKinds.size
        assertTrue(rig.connect(step["link"] as String? ?: scenarioFile.text("link")))
        assertEquals(step["throws"] == true, AppductException.Kind.INVALID_LINK in rig.errorKinds.drop(earlierErrors))
    }

    private fun register(kind: String, step: Fields) {
        val descriptor = step.child(kind)
        fun register() = rig.register(kind, descriptor) { args ->
            val call = HeldCall(descriptor.text("name"), plain(args), this, currentCoroutineContext().job)
            unexpectedCalls += call
            call.outcome.await()
        }
        if (step["throws"] == true) assertFailsWith<IllegalArgumentException> { register() } else registrations[step["as"]] = register()
    }

    private fun expectRegistry(kind: String, names: List<String>) {
        val snapshot = rig.nextFrame()
        assertEquals("${kind}_registry_snapshot", snapshot["type"])
        val first = snapshot.children("${kind}s")
        val rest = List(names.size - first.size) {
            rig.nextFrame().also { assertMatches(mapOf("type" to "${kind}_registry_delta", "operation" to "upsert"), it) }.child(kind)
        }
        assertEquals(names, (first + rest).map { it["name"] })
    }

    private fun takeErrors() = rig.errorKinds.also { rig.listener.errors.clear() }

    private fun describe(state: SessionState) =
        mapOf("state" to state.javaClass.simpleName.lowercase(), "reason" to (state as? SessionState.Closed)?.reason)

    companion object {
        @JvmStatic
        @Parameterized.Parameters(name = "{0}")
        fun scenarios() = scenarioFile.children("scenarios").map { arrayOf(it["name"], it) }
    }
}
