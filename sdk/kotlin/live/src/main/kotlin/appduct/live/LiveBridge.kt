package appduct.live

import appduct.AppductListener
import appduct.Bridge
import appduct.EventRegistration
import appduct.LogLevel
import appduct.ToolCall
import appduct.ToolRegistration
import java.io.Closeable
import org.json.JSONObject
import org.json.JSONTokener

/** Reads what it is given and encodes it again, so that no mistake in it can spoil a frame and end the session. */
internal class LiveBridge(
    private val sdk: LiveAppduct,
    private val loop: Loop,
    private val host: Host,
    private val intake: EventIntake,
) : Bridge {
    override val takesLogs get() = host.takesLogs

    override fun addListener(listener: AppductListener): Closeable = host.addListener(listener)

    override fun inOrder(task: () -> Unit) = loop.post(task)

    override fun registerTool(json: String, handler: suspend ToolCall.(args: String) -> String): ToolRegistration {
        val tool = readDescriptor("tool", json) { name, descriptor ->
            val timeoutMs = (opt("timeout_ms") as? Number)?.toLong()
            Tool(name, descriptor, timeoutMs, argsCheck = null) { args -> readReply(handler(encodeJson(args).text)) }
        }
        return ToolRegistration(sdk.register(host.tools, tool))
    }

    override fun registerEvent(json: String) =
        EventRegistration(sdk.register(host.events, readDescriptor("event", json) { name, descriptor -> Entry(name, descriptor) }))

    override fun postEvent(name: String, payloadJson: String?, payloadError: String?) =
        intake.post(name, payloadError) { payloadJson?.let { JSONTokener(it).nextValue() } }

    override fun log(json: String) = contained {
        val entry = JSONObject(json)
        val log = Log(
            name = entry.getString("name").also { requireText("name", it) },
            level = LogLevel.valueOf(entry.getString("level").uppercase()),
            message = entry.getString("message"),
            stack = entry.optJSONArray("stack")?.items().orEmpty().filterIsInstance<String>(),
            request = entry.optJSONObject("request")?.let(::readRequest),
        )
        host.logs.add(log, count = entry.optLong("count").coerceAtLeast(1), eventsSince = entry.optLong("events_since").coerceAtLeast(0))
    }

    override fun connectThroughRelay(url: String, model: String?) = sdk.useRelay(url, model)
}

private fun <E : Entry> readDescriptor(kind: String, json: String, toEntry: JSONObject.(name: String, descriptor: Json) -> E): E =
    runCatching { JSONObject(json).run { toEntry(getString("name"), encodeJson(this, MAX_ITEM_BYTES)) } }
        .getOrElse { throw IllegalArgumentException("Invalid $kind ${quoted(json)}: ${it.describe().cutTo(200)}", it) }

private fun readReply(json: String) = JSONObject(json).run { Reply(opt("result"), optJSONObject("error"), opt("redact") == true) }

private fun readRequest(request: JSONObject) = LoggedRequest(
    method = request.getString("method"),
    url = request.getString("url"),
    status = request.opt("status") as? Int,
    ms = request.get("ms") as Number,
    bytes = (request.opt("bytes") as? Number)?.toLong(),
    body = request.stringOrNull("body"),
)
