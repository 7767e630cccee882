package appduct.live

import appduct.ToolCall
import appduct.ToolDescriptor
import appduct.ToolHandler
import java.io.Closeable
import kotlinx.coroutines.CoroutineExceptionHandler
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import org.json.JSONObject

private const val DEFAULT_TIMEOUT_MS = 10_000L

/** The daemon holds a tool's timeout within these too. */
private val timeoutLimitsMs = 1_000L..600_000L

internal class Tool(
    name: String,
    descriptor: Json,
    declaredTimeoutMs: Long?,
    val argsCheck: SchemaCheck?,
    val handler: suspend ToolCall.(args: JSONObject) -> Reply,
) : Entry(name, descriptor) {
    constructor(declared: ToolDescriptor, handler: ToolHandler) : this(
        declared.name,
        declared.encode(),
        declared.timeout?.inWholeMilliseconds,
        declared.inputSchema?.let { SchemaCheck(checkedSchema(it)) },
        { args -> Reply(handler(args)) },
    )

    val timeoutMs = declaredTimeoutMs?.coerceIn(timeoutLimitsMs) ?: DEFAULT_TIMEOUT_MS
}

/** What a handler came to. Only a binding's has an [error] of its own making, or asks the daemon to [redact] it. */
internal class Reply(val result: Any?, val error: JSONObject? = null, val redact: Boolean = false)

/** The tool calls in flight on one connection. Each is answered at most once. */
internal class Calls(
    private val platform: Platform,
    private val host: Host,
    private val connection: Connection,
    private val writer: OrderedWriter,
) {
    /** How many events and logs had been numbered when a handler began. */
    private inner class Start {
        val fields = arrayOf<Pair<String, Any?>>("after" to host.run.events.posted, "logs_after" to host.logs.mark())
    }

    private val running = LinkedHashMap<String, Call>()

    val runningIds: Set<String> get() = running.keys

    fun start(frame: JSONObject) {
        val id = frame.idOrNull("id")?.takeIf { it !in running } ?: return
        val name = frame.stringOrNull("name") ?: return
        val args = frame.optJSONObject("args") ?: return
        val tool = host.tools[name]
            ?: return send(errorFrame(id, Start(), "tool_not_found", "No tool is named ${quoted(name)}"))
        running[id] = Call(id, tool, args)
    }

    fun cancel(frame: JSONObject) {
        val reason = frame.stringOrNull("reason") ?: "no reason given"
        running[frame.idOrNull("id")]?.abort("tool_cancelled", "The call was cancelled: $reason")
    }

    /** Cancels every handler, and answers for none. */
    fun abandon() = running.values.toList().forEach { it.finish(answer = null) }

    private fun send(answer: Json) {
        host.logs.flush()
        writer.answer(answer)
    }

    private fun errorFrame(id: String, start: Start, type: String, message: String, details: Any? = null): Json {
        val error = presentFields("type" to type, "message" to message.cutTo(MAX_TEXT_LENGTH), "details" to details)
        return connection.frames.build("tool_error", "id" to id, *start.fields, "error" to error)
    }

    private inner class Call(private val id: String, private val tool: Tool, args: JSONObject) : ToolCall {
        @Volatile private var start = Start()

        private val deadline: Closeable =
            platform.loop.after(tool.timeoutMs) { abort("tool_timeout", "${tool.name} did not finish in ${tool.timeoutMs} ms") }

        private val job: Job = CoroutineScope(platform.handlerContext + printFailure).launch(start = CoroutineStart.LAZY) {
            val answer = answer(args)
            platform.loop.post { finish(answer) }
        }

        init {
            // Behind the frames that have already been read, since one of them may cancel it.
            platform.loop.post { job.start() }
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

        fun abort(type: String, message: String) = finish(errorFrame(id, start, type, message))

        fun finish(answer: Json?) {
            if (!isRunning) return
            running.remove(id)
            deadline.close()
            job.cancel("The call is over")
            answer?.let(::send)
        }

        // Catching a CancellationException is right here. Ours comes after the call is over, so that answer is
        // discarded; any other is the handler's own (a withTimeout, say), and the caller must hear of it.
        private suspend fun answer(args: JSONObject): Json {
            val reply = runCatching {
                tool.argsCheck?.problemWith(args)?.let { return errorFrame(id, start, "tool_input_validation_error", it) }
                start = Start()
                coroutineScope { tool.handler(this@Call, args) }
            }.getOrElse { return errorFrame(id, start, "tool_execution_error", it.summary(), mapOf("stack" to it.appFrames())) }
            return runCatching { frameOf(reply) }
                .getOrElse { errorFrame(id, start, "tool_serialization_error", "${tool.name}'s result was not sent: ${it.describe()}") }
        }

        private fun frameOf(reply: Reply): Json {
            val fields = arrayOf("id" to id, *start.fields, "redact" to reply.redact.takeIf { it })
            if (reply.error != null) return connection.frames.build("tool_error", *fields, "error" to encodeJson(reply.error))
            return connection.frames.build("tool_result", *fields, "result" to encodeJson(reply.result))
        }
    }
}

/** For what a handler throws past its own call, from a coroutine that it detached. */
private val printFailure = CoroutineExceptionHandler { _, thrown -> contained { thrown.printStackTrace() } }
