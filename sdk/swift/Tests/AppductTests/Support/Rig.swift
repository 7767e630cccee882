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
    private(set) var socket: FakeSocket!

    init(pins: [String] = [], isRelease: Bool = false, device: Device = Device()) {
        let setup = Session.Setup(
            trust: Trust(appPins: pins, isRelease: isRelease), device: device, transport: transport, clock: clock,
            random: { Self.script["random"]!.double! })
        client = AppductClient(submit: Session.start(setup))
        client.addListener { [errors] in if case .error(let error) = $0 { errors.update { $0.append(error) } } }
    }

    /// The state once everything submitted so far is done.
    func state() async -> ConnectionState {
        for await case .state(let state) in client.updates() { return state }
        return .idle
    }

    /// Twice, for what the first round's work sent back.
    func settle() async { for _ in 0..<2 { _ = await state() } }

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
        try check(transport.dials.value.count == 1, "\(transport.dials.value.count) dials are waiting")
        socket = transport.dials.takeFirst()
    }

    func receive(_ frame: JSONValue) throws { socket.report(.text(try frame.serialized())) }

    func receiveCall(_ name: String, id: String = "c1", args: JSONValue = [:]) throws {
        try receive(["type": "tool_call", "session_id": "s1", "id": .string(id), "name": .string(name), "args": args])
    }

    /// Opens the waiting dial and acknowledges its claim or resume.
    func acknowledge() async throws {
        try await takeDial()
        socket.report(.opened)
        _ = try await nextFrame()
        try receive([
            "type": "session_ack", "session_id": "s1", "status": "ok", "alias": "app", "resume_token": "r1",
            "keepalive_interval_s": 15, "grace_s": 600, "event_registry": true,
        ])
    }

    /// Makes the session active, and returns the frames that followed the ack.
    @discardableResult
    func connect() async throws -> [JSONValue] {
        client.handleUrl(Self.link)
        try await acknowledge()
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
        try check(frame.matches(pattern), "expected \(pattern.brief), got \(frame.brief)")
    }

    func expectSilence() async throws {
        let frames = try await takeFrames()
        try check(frames.isEmpty, "unexpected \(JSONValue.array(frames).brief)")
        try check(transport.dials.value.isEmpty, "unexpected dial")
    }

    func expectState(_ expected: ConnectionState) async throws {
        let state = await state()
        try check(state == expected, "expected \(expected), got \(state)")
    }
}

/// Handlers run in tasks of their own, so what they do is polled for.
func eventually<Value>(_ what: String, _ probe: () -> Value?) async throws -> Value {
    for _ in 0..<20_000 {
        if let value = probe() { return value }
        try await Task.sleep(nanoseconds: 1_000_000)
    }
    throw Mismatch(description: "gave up waiting for \(what)")
}
