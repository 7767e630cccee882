package appduct.live

import appduct.ToolCall
import appduct.ToolDescriptor
import appduct.ToolHandler
import java.io.Closeable
import kotlinx.coroutines.CoroutineExceptionHandler
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import org.json.JSONObject

private const val DEFAULT_TIMEOUT_MS = 10_000L

internal class Tool(declared: ToolDescriptor, val handler: ToolHandler) : Entry(declared.name, declared.encode()) {
    val timeoutMs = declared.timeout?.inWholeMilliseconds ?: DEFAULT_TIMEOUT_MS

    // A copy, since the app may go on changing its JSONObject.
    val argsCheck = declared.inputSchema?.let { SchemaCheck(JSONObject(encodeJson(it).text)) }
}

/** The tool calls in flight on one connection. Each is answered at most once. */
internal class Calls(private val platform: Platform, private val connection: Connection, private val tools: Registry<Tool>) {
    private val running = HashMap<String, Call>()

    fun start(frame: JSONObject) {
        val id = frame.idOrNull("id")?.takeIf { it !in running } ?: return
        val name = frame.stringOrNull("name") ?: return
        val args = frame.optJSONObject("args") ?: return
        val tool = tools[name] ?: return connection.send(errorFrame(id, "tool_not_found", "No tool is named ${quoted(name)}"))
        running[id] = Call(id, tool, args)
    }

    fun cancel(frame: JSONObject) {
        val reason = frame.stringOrNull("reason") ?: "no reason given"
        running[frame.idOrNull("id")]?.abort("tool_cancelled", "The call was cancelled: $reason")
    }

    /** Cancels every handler, and answers for none. */
    fun abandon() = running.values.toList().forEach { it.finish(answer = null) }

    private fun errorFrame(id: String, type: String, message: String): Json {
        val error = mapOf("type" to type, "message" to message.cutTo(MAX_TEXT_LENGTH))
        return connection.frames.build("tool_error", "id" to id, "error" to error)
    }

    private inner class Call(private val id: String, private val tool: Tool, args: JSONObject) : ToolCall {
        private val deadline: Closeable =
            platform.loop.after(tool.timeoutMs) { abort("tool_timeout", "${tool.name} did not finish in ${tool.timeoutMs} ms") }

        private val job: Job = CoroutineScope(platform.handlerContext + printFailure).launch {
            val answer = answer(args)
            platform.loop.post { finish(answer) }
        }

        private val isRunning get() = running[id] === this

        override fun reportProgress(progress: Double?, message: String?) = platform.loop.post {
            if (isRunning && !connection.isCongested) {
                connection.send(
                    "tool_call_progress",
                    "id" to id,
                    "progress" to progress?.takeIf { it.isFinite() },
                    "message" to message?.cutTo(MAX_TEXT_LENGTH)?.ifEmpty { null },
                )
            }
        }

        fun abort(type: String, message: String) = finish(errorFrame(id, type, message))

        fun finish(answer: Json?) {
            if (!isRunning) return
            running.remove(id)
            deadline.close()
            job.cancel("The call is over")
            answer?.let(connection::send)
        }

        // Catching a CancellationException is right here. Ours comes after the call is over, so that answer is
        // discarded; any other is the handler's own (a withTimeout, say), and the caller must hear of it.
        private suspend fun answer(args: JSONObject): Json {
            val result = runCatching {
                tool.argsCheck?.problemWith(args)?.let { return errorFrame(id, "tool_input_validation_error", it) }
                coroutineScope { tool.handler(this@Call, args) }
            }.getOrElse { return errorFrame(id, "tool_execution_error", it.describe()) }
            return runCatching { connection.frames.build("tool_result", "id" to id, "result" to encodeJson(result)) }
                .getOrElse { errorFrame(id, "tool_serialization_error", "The result of ${tool.name} was not sent: ${it.describe()}") }
        }
    }
}

/** For what a handler throws past its own call, from a coroutine that it detached. */
private val printFailure = CoroutineExceptionHandler { _, thrown -> contained { thrown.printStackTrace() } }
