import Foundation

@testable import Appduct

/// A client over a fake transport and clock, with the test playing the daemon.
final class Rig {
    static let script = try! fixture("sdk-scenarios")
    static let link = script.text("link")

    let clock = FakeClock(now: script["now"]!.int!)
    let transport = FakeTransport()
    let client: AppductClient
    let errors = Locked<[AppductError]>([])
    let ids: Locked<[String: String]>
    private(set) var socket: FakeSocket!

    init(
        pins: [String] = [], isRelease: Bool = false, isComputer: Bool = true, device: Device = Device(),
        storage: Storage? = nil, ask: AppductClient.Ask? = nil, ids: Locked<[String: String]> = Locked([:])
    ) {
        let setup = Session.Setup(
            trust: Trust(appPins: pins, isRelease: isRelease, isComputer: isComputer), device: device,
            transport: transport, store: storage.map { PairingStore(in: $0.directory) }, ask: ask, clock: clock,
            random: { Self.script["random"]!.double! })
        client = AppductClient(submit: Session.start(setup))
        self.ids = ids
        client.addListener { [errors] in if case .error(let error) = $0 { errors.update { $0.append(error) } } }
    }

    /// The state once everything submitted so far is done.
    func state() async -> ConnectionState {
        for await case .state(let state) in client.updates() { return state }
        return .idle
    }

    /// Several times, for what each round's work sends back, and for as long as frames keep coming.
    func settle() async {
        var written: Int
        repeat {
            written = transport.frames.value.count
            for _ in 0..<3 { _ = await state() }
        } while transport.frames.value.count != written
    }

    func advance(ms: Int) async {
        await settle()
        await clock.advance(ms: ms, settle: settle)
    }

    func errorKinds() async -> [AppductError.Kind] {
        await settle()
        return errors.value.map(\.kind)
    }

    func takeDial() async throws {
        await settle()
        try check(transport.waiting.count == 1, "\(transport.waiting.count) dials are waiting")
        socket = transport.waiting.first
        transport.dials.update { $0 = [] }
    }

    func receive(_ frame: JSONValue) throws { socket.report(.text(try frame.serialized())) }

    /// A new listener is called on the session's actor, which so takes none of the frames until all are waiting.
    func receiveTogether(_ frames: [JSONValue]) async throws {
        let waiting = Locked(try frames.map { try $0.serialized() })
        client.addListener { [socket = socket!] _ in
            while let text: String = waiting.takeFirst() { socket.report(.text(text)) }
        }
        await settle()
    }

    func receiveCall(_ name: String, id: String = "c1", args: JSONValue = [:]) throws {
        try receive(["type": "tool_call", "session_id": "s1", "id": .string(id), "name": .string(name), "args": args])
    }

    /// Opens the waiting dial and acknowledges its claim or resume. With no `received`, it is a plain v2 daemon.
    func acknowledge(received: Int? = nil) async throws {
        try await takeDial()
        socket.report(.opened)
        _ = try await nextFrame()
        try receive(
            .compact([
                "type": "session_ack", "session_id": "s1", "status": "ok", "alias": "app", "resume_token": "r1",
                "keepalive_interval_s": 15, "grace_s": 600, "event_registry": true,
                "events_received": received.map { JSONValue($0) },
            ]))
    }

    /// Makes the session active, and returns the frames that followed the ack.
    @discardableResult
    func connect(received: Int? = nil) async throws -> [JSONValue] {
        client.connect(Self.link)
        try await acknowledge(received: received)
        return try await takeFrames()
    }

    func takeFrames() async throws -> [JSONValue] {
        await settle()
        var frames: [JSONValue] = []
        while !transport.frames.value.isEmpty { frames.append(try await nextFrame()) }
        return frames
    }

    func nextFrame() async throws -> JSONValue {
        let text: String = try await eventually("a frame") { transport.frames.takeFirst() }
        try check(text.utf8.count <= 262_144, "a frame has \(text.utf8.count) bytes")
        // Foundation reads it too, so that the SDK's reader cannot excuse a fault in its writer.
        _ = try JSONSerialization.jsonObject(with: Data(text.utf8))
        return try JSONValue(parsing: text)
    }

    func expectFrame(_ pattern: JSONValue) async throws {
        let frame = try await nextFrame()
        try check(frame.matches(pattern, ids: ids), "expected \(pattern.brief), got \(frame.brief)")
    }

    func expectSilence() async throws {
        let frames = try await takeFrames()
        try check(frames.isEmpty, "unexpected \(JSONValue.array(frames).brief)")
        try check(transport.waiting.isEmpty, "unexpected dial")
    }

    func expectState(_ expected: ConnectionState) async throws {
        let state = await state()
        try check(state == expected, "expected \(expected), got \(state)")
    }
}

/// A directory for a stored pairing, which goes with this object.
final class Storage {
    let directory = FileManager.default.temporaryDirectory.appendingPathComponent("appduct-\(UUID())")
    var record: URL { directory.appendingPathComponent("appduct/pairing.json") }

    deinit { try? FileManager.default.removeItem(at: directory) }
}

/// Handlers run in tasks of their own, so what they do is polled for.
func eventually<Value>(_ what: String, _ probe: () -> Value?) async throws -> Value {
    for _ in 0..<20_000 {
        if let value = probe() { return value }
        try await Task.sleep(nanoseconds: 1_000_000)
    }
    throw Mismatch(description: "gave up waiting for \(what)")
}
