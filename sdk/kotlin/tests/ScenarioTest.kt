package appduct.live

import appduct.AppductException
import appduct.LinkPrompt
import appduct.LogLevel
import appduct.SessionState
import appduct.ToolCall
import java.io.Closeable
import kotlin.test.assertContains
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
import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder
import org.junit.runner.RunWith
import org.junit.runners.Parameterized

@RunWith(Parameterized::class)
class ScenarioTest(@Suppress("unused") private val name: String, private val scenario: Fields) {
    private class HeldCall(val tool: String, val args: Any?, val context: ToolCall, val job: Job) {
        val outcome = CompletableDeferred<Any?>()
    }

    @get:Rule
    val folder = TemporaryFolder()

    private val needs = scenario.texts("needs")
    private val given = scenario["given"]?.asFields().orEmpty()
    private lateinit var rig: Rig
    private val ids = HashMap<Any?, String>()
    private val questions = ArrayDeque<Pair<String, (Boolean) -> Unit>>()
    private val prompt = LinkPrompt { address, answer -> questions += address to answer }.takeIf { given["canAsk"] != false }
    private val registrations = HashMap<Any?, Closeable>()
    private val unexpectedCalls = ArrayDeque<HeldCall>()
    private val calls = HashMap<Any?, HeldCall>()

    @Test
    fun passes() {
        launch(given)
        runSteps(scenario)
    }

    private fun launch(options: Fields) {
        if (options["damaged"] == true) {
            val record = folder.root.walk().single { it.isFile }
            record.writeText(record.readText().run { take(length / 2) })
        }
        val isPhone = "url_links" in needs && given["computer"] != true
        rig = Rig(options.texts("appPins").toSet(), isPhone = isPhone, storage = folder::getRoot.takeIf { "pairing" in needs })
        if (isPhone) rig.sdk.onForeground()
    }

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
            "openUrl" -> assertTrue(rig.sdk.handleUrl(step.text("link"), prompt))
            "useRelay" -> rig.sdk.bridge.connectThroughRelay(step.text("url"), null)
            "relaunch" -> launch(step)
            "disconnect" -> rig.sdk.disconnect()
            "background" -> rig.sdk.onBackground()
            "foreground" -> rig.sdk.onForeground()
            "registerTool" -> register("tool", step)
            "registerEvent" -> register("event", step)
            "dispose" -> registrations.getValue(step["registration"]).close()
            "post" -> rig.sdk.postEvent(step.text("name"), step["payload"])
            "log" -> rig.sdk.log(LogLevel.valueOf(step.text("level").uppercase()), step.text("message"))
            "resolve" -> call.outcome.complete(step["result"])
            "reject" -> call.outcome.completeExceptionally(RuntimeException(step.text("message")))
            "progress" -> call.context.reportProgress((step["progress"] as Number).toDouble(), step["message"] as String?)

            "accept", "refuse" -> {
                if ("pins" in step) assertEquals(step.texts("pins").toSet(), rig.waitingDials.single().endpoint.pins)
                if (action == "accept") rig.accept() else rig.refuse()
            }
            "presentKey" -> rig.refuse(PinMismatchException(step.text("pin")))
            "prove" -> {
                val proofs = step.texts("tokens").map { proof(it, step.long("port").toInt(), ids.getValue(step["nonce"])) }
                rig.receive(mapOf("type" to "session_proof", "session_id" to step["session_id"], "proofs" to proofs))
            }
            "receive" -> rig.socket.listener.onText(JSONObject(step.child("frame")).toString())
            "receiveTogether" -> step.children("frames").forEach { rig.socket.listener.onText(JSONObject(it).toString()) }
            "receiveText" -> rig.socket.listener.onText(step.text("text"))
            "drop" -> rig.drop(step.long("code").toInt(), step.text("reason"))

            "advance" -> rig.loop.advance(step.long("ms"))
            "group" -> runSteps(step)
            "expectFrame" -> assertMatches(step["frame"], rig.nextFrame(), ids = ids)
            "expectEvents" -> expectBatches("event", step)
            "expectLogs" -> expectBatches("log", step)
            "expectRegistry" -> expectRegistry(step.text("kind"), step.texts("names"))
            "expectAsked" -> {
                val (address, answer) = questions.removeFirst()
                assertContains(address, step.text("address"))
                (step["allow"] as Boolean?)?.let(answer)
            }
            "expectSilence" -> {
                rig.assertSilent()
                assertEquals(0, questions.size)
            }
            "expectClosed" -> {
                val (code, reason) = assertNotNull(rig.socket.closedWith)
                assertMatches(step - "do" - "running", mapOf("code" to code, "reason" to reason))
                // Only close() sends app_closing, and no scenario calls that.
                if ("running" in step) assertEquals(emptyList(), rig.frames())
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
        rig.connect(step["link"] as String? ?: scenarioFile.text("link"))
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

    private fun expectBatches(kind: String, step: Fields) {
        val items = ArrayList<Fields>()
        var next: Long? = null
        while (next != step.long("last") + 1) {
            val batch = rig.nextFrame()
            assertMatches(mapOf("type" to "${kind}_batch", "session_id" to step["session_id"], "first" to (next ?: batch["first"])), batch)
            items += batch.children("${kind}s")
            next = batch.long("first") + batch.children("${kind}s").size
        }
        val expected = step.children("${kind}s")
        assertMatches(expected, if (step["older"] == true) items.takeLast(expected.size) else items)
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
