import XCTest

@testable import Appduct

/// What the shared scenarios leave to each SDK: its buffer's bounds, a stalled socket, and leaving.
final class EventTests: XCTestCase {
    /// A number is quick to write and to read, whatever its length.
    private let large = JSONValue.number(JSONNumber(text: String(repeating: "1", count: 250_000)))

    /// An active session whose socket takes nothing, and has more events than its backlog holds.
    private func stalledRig() async throws -> Rig {
        let rig = Rig()
        try rig.client.registerTool(ToolDescriptor(name: "a", description: "A tool.")) { _ in }
        try await rig.connect(received: 0)
        rig.socket.stalledSends.update { $0 = [] }
        for _ in 0..<8 { rig.client.postEvent("e", payload: large) }
        await rig.settle()
        XCTAssertEqual(rig.transport.frames.value.count, 5)
        rig.transport.frames.update { $0 = [] }
        return rig
    }

    /// The `first` of each batch and the `type` of any other frame, read without parsing a long payload.
    private func outline(_ rig: Rig) async -> [String] {
        await rig.settle()
        defer { rig.transport.frames.update { $0 = [] } }
        return rig.transport.frames.value.map { text in
            let words = text.prefix(100).split { !$0.isLetter && !$0.isNumber && $0 != "_" }
            return String(words[1] == "event_batch" ? words[5] : words[1])
        }
    }

    func testAStalledSocketCostsTheBufferAloneAndTheLossLeavesAGap() async throws {
        let rig = try await stalledRig()
        for _ in 0..<192 { rig.client.postEvent("e", payload: large) }
        try await rig.expectSilence()
        XCTAssertEqual(rig.errors.value.map(\.kind), [.eventDropped])
        rig.socket.unstall()
        let sent = await outline(rig)
        XCTAssertEqual(sent, (66...200).map(String.init))
    }

    func testAFloodThatOutrunsTheSessionKeepsItsLatestEvents() async throws {
        let rig = Rig()
        // A listener runs on the session's actor, which can therefore take no mail meanwhile.
        rig.client.addListener { [client = rig.client] update in
            guard update == .state(.idle) else { return }
            for _ in 0..<(65_536 + 3) { client.postEvent("e") }
        }
        await rig.settle()
        rig.client.connect(Rig.link)
        try await rig.acknowledge(received: 0)
        let sent = await outline(rig)
        XCTAssertEqual(sent[2], "4")
        XCTAssertEqual(rig.errors.value.map(\.kind), [.eventDropped])
    }

    func testAnAnswerWaitsBehindStalledEventsAndARunCheckDoesNot() async throws {
        let rig = try await stalledRig()
        try rig.receiveCall("unknown")
        try rig.receive(["type": "run_check", "session_id": "s1"])
        let whileStalled = await outline(rig)
        XCTAssertEqual(whileStalled, ["run_alive"])
        rig.socket.unstall()
        let afterwards = await outline(rig)
        XCTAssertEqual(afterwards, ["6", "7", "8", "tool_error"])
    }

    func testACloseIsCleanOnlyOnceEveryEventIsWritten() async throws {
        for recovers in [true, false] {
            let rig = try await stalledRig()
            let closing = Task { [client = rig.client] in await client.close() }
            _ = try await eventually("the last frames") { rig.transport.frames.value.count == 4 ? true : nil }
            let sent = await outline(rig)
            XCTAssertEqual(sent, ["6", "7", "8", "app_closing"])
            XCTAssertNil(rig.socket.closure.value)
            if recovers { rig.socket.unstall() } else { await rig.advance(ms: 2000) }
            await closing.value
            XCTAssertEqual(rig.socket.closure.value?["code"], recovers ? 1000 : 4000)
        }
    }

    func testEventsThatAStalledSocketNeverTookGoToTheNextLink() async throws {
        let rig = try await stalledRig()
        let stalled = rig.socket!
        rig.client.connect(PairingTests.secondLink)
        try await rig.acknowledge(received: 0)
        XCTAssertEqual(stalled.closure.value?["code"], 4000)
        let sent = await outline(rig)
        XCTAssertEqual(sent.dropFirst(2), ["1", "2", "3"])
    }

    func testAnAppThatClosesAsItLaunchesWaitsAMomentForTheAck() async throws {
        for isAnswered in [true, false] {
            let rig = Rig()
            rig.client.connect(Rig.link)
            rig.client.postEvent("e")
            await rig.settle()
            let timers = rig.clock.timerCount
            let closing = Task { [client = rig.client] in await client.close() }
            _ = try await eventually("the wait") { rig.clock.timerCount > timers ? true : nil }
            if isAnswered { try await rig.acknowledge(received: 0) } else { await rig.advance(ms: 2000) }
            await closing.value
            let sent = await outline(rig)
            XCTAssertEqual(sent.dropFirst(2), isAnswered ? ["1", "app_closing"] : [])
            XCTAssertEqual(rig.errors.value.map(\.kind), isAnswered ? [] : [.eventDropped])
        }
    }

    func testAPayloadThatCannotBeEncodedOrIsTooDeepKeepsItsEvent() async throws {
        let rig = Rig()
        try await rig.connect()
        rig.client.postEvent("e", payload: [Double.infinity])
        rig.client.postEvent("e", payload: (0..<200).reduce(.null) { inner, _ in [inner] } as JSONValue)
        for _ in 0..<2 {
            try await rig.expectFrame(["payload": ["$absent": true], "payload_error": ["$any": "string"]])
        }
        let errors = await rig.errorKinds()
        XCTAssertEqual(errors, [.eventDropped, .eventDropped])
    }

    func testALogThatIsHandedOverLateKeepsItsPlaceAmongTheEvents() async throws {
        let rig = Rig()
        for _ in 0..<3 { rig.client.postEvent("tick") }
        let late: JSONValue = ["name": "log", "level": "info", "message": "late", "events_since": 2]
        rig.client.submit(.log(late.object!))
        rig.client.connect(Rig.link)
        try await rig.takeDial()
        rig.socket.report(.opened)
        try rig.receive([
            "type": "session_ack", "session_id": "s1", "status": "ok", "resume_token": "r1", "events_received": 0,
            "logs_received": 0,
        ])
        let log = try await rig.takeFrames().compactMap { $0["logs"]?.array?.first }.first
        XCTAssertEqual([log?["after"], log?["events_since"]], [1, nil])
    }

    /// Each entry's text is its position, so a number can be checked against what comes under it.
    func testRandomPostsReplaysAndNewRunsKeepEveryNumberTrue() {
        var random = SeededRandom(state: 6)
        for _ in 0..<200 {
            let outbox = Outbox(sent: .init(entries: 5, bytes: 1000), waiting: .init(entries: 9, bytes: 1000))
            var (total, base, everSent, cursor, oldest) = (0, 0, 0, 0, 1)
            for _ in 0..<200 {
                switch Int.random(in: 0..<12, using: &random) {
                case 0:
                    let received = Int.random(in: 0...(everSent - base), using: &random)
                    outbox.resume(after: received)
                    cursor = max(base + received, oldest - 1)
                case 1:
                    outbox.startRun()
                    (base, oldest) = (everSent, max(oldest, everSent + 1))
                    cursor = oldest - 1
                case 2, 3:
                    outbox.release(through: total)
                    let batch = outbox.take(upTo: .random(in: 0..<40, using: &random))
                    XCTAssertEqual(batch == nil, cursor == total)
                    guard let (first, entries) = batch else { continue }
                    XCTAssertEqual(first + base, cursor + 1)
                    XCTAssertEqual(entries, (1...entries.count).map { String(cursor + $0) })
                    cursor += entries.count
                    (everSent, oldest) = (max(everSent, cursor), max(oldest, cursor - 4))
                default:
                    total += 1
                    _ = outbox.append(String(total))
                    if total - cursor > 9 { (cursor, oldest) = (total - 9, total - 8) }
                }
                XCTAssertEqual(outbox.posted, total - base)
            }
        }
    }
}
