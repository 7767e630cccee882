package appduct.live

import appduct.AppductOptions
import appduct.Device
import appduct.SessionState
import appduct.ToolDescriptor
import appduct.ToolHandler
import java.io.Closeable
import java.io.File
import java.net.ConnectException
import kotlin.test.assertEquals
import kotlin.test.assertIs
import org.json.JSONObject

val scenarioFile = fixture("sdk-scenarios")

/** The SDK on a fake clock and a fake transport, with the daemon's side in the test's hands. */
internal class Rig(
    pins: Set<String> = emptySet(),
    debug: Boolean = true,
    device: Device = Device(),
    nowSeconds: Long = scenarioFile.long("now"),
    val listener: RecordingListener = RecordingListener(),
    isPhone: Boolean = false,
    storage: (() -> File)? = null,
) {
    val loop = FakeLoop(nowSeconds * 1000)
    val unread = ArrayDeque<String>()
    private val dials = ArrayList<FakeSocket>()
    private val transport = Transport { endpoint, keepaliveMs, events ->
        FakeSocket(endpoint, keepaliveMs, events, unread).also(dials::add)
    }
    private val random = (scenarioFile["random"] as Number).toDouble()
    var localNetworkRequests = 0
    var localNetworkObstacle: String? = null
    private val platform = Platform(
        loop,
        transport,
        handlerContext = loop,
        random = { random },
        isPhone = isPhone,
        atExit = { Closeable {} },
        onUncaught = { Closeable {} },
        requestLocalNetwork = { localNetworkRequests++ },
        localNetworkObstacle = { localNetworkObstacle },
    )

    val sdk = LiveAppduct(AppductOptions(debug, device, pins, listener, storage), platform)
    lateinit var socket: FakeSocket

    val state: SessionState get() = settled { sdk.state.value }
    val waitingDials: List<FakeSocket> get() = settled { dials.filter { it.closedWith == null } }
    val errorKinds get() = settled { listener.errorKinds }

    fun connect(link: String = scenarioFile.text("link")) = sdk.connect(link)

    fun accept() {
        socket = takeDial()
        socket.listener.onOpen()
    }

    fun refuse(cause: Throwable = ConnectException("refused")) = takeDial().listener.onEnd(SocketEnd(cause))

    fun drop(code: Int = 1006, reason: String = "") = socket.listener.onEnd(SocketEnd(code, reason))

    fun receive(frame: Fields) = socket.listener.onText(JSONObject(mapOf("session_id" to "s1") + frame).toString())

    fun ack(vararg overrides: Pair<String, Any?>) = receive(
        mapOf(
            "type" to "session_ack",
            "status" to "ok",
            "alias" to "app",
            "resume_token" to "r1",
            "keepalive_interval_s" to 15,
            "grace_s" to 600,
            "event_registry" to true,
            "events_received" to 0,
            "logs_received" to 0,
        ) + overrides,
    )

    /** Connects, and reads past the claim and the snapshots. */
    fun activate(vararg ackOverrides: Pair<String, Any?>) = apply {
        connect()
        accept()
        ack(*ackOverrides)
        assertIs<SessionState.Active>(state)
        unread.clear()
    }

    /** Loses the socket and resumes. The frames that follow the ack are left unread. */
    fun resume(vararg ackOverrides: Pair<String, Any?>) {
        drop()
        loop.advance(250)
        accept()
        assertEquals("session_resume", nextFrame()["type"])
        ack(*ackOverrides)
    }

    fun register(kind: String, descriptor: Fields, handler: ToolHandler = {}): Closeable =
        if (kind == "tool") sdk.registerTool(descriptor.toTool(), handler) else sdk.registerEvent(descriptor.toEvent())

    /** Calls [handler] as a tool, and gives the frames that the call sends. */
    fun call(handler: ToolHandler): List<Fields> {
        sdk.registerTool(ToolDescriptor("probe", "A tool."), handler)
        frames()
        receive(mapOf("type" to "tool_call", "id" to "c1", "name" to "probe", "args" to emptyMap<String, Any>()))
        return frames()
    }

    fun nextFrame(): Fields = settled { parse(unread.removeFirstOrNull() ?: throw AssertionError("no frame was sent")) }

    fun frames(): List<Fields> = settled { List(unread.size) { nextFrame() } }

    /** The events in the unread frames, each with its `number`. */
    fun events(): List<Fields> = frames().filter { it["type"] == "event_batch" }.flatMap { batch ->
        batch.children("events").mapIndexed { index, event -> event + ("number" to batch.long("first") + index) }
    }

    fun assertSilent() {
        assertEquals(emptyList(), frames())
        assertEquals(emptyList(), waitingDials)
    }

    private fun takeDial() = waitingDials.single().also(dials::remove)

    private fun <T> settled(read: () -> T): T {
        loop.advance(0)
        return read()
    }
}
