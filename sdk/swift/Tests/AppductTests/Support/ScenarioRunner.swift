import Foundation

@testable import Appduct

/// Runs the steps of one scenario in `sdk-scenarios.json`.
final class ScenarioRunner {
    /// A handler that waits to be told its outcome, even once cancelled, so that it can be late.
    private struct HeldCall: Sendable {
        let tool: String
        let call: ToolCall
        let resume = Locked<CheckedContinuation<JSONValue, any Error>?>(nil)
        let isCancelled = Locked(false)
    }

    private struct HeldQuestion: Sendable {
        let address: String
        let answer: AsyncStream<Bool>.Continuation
    }

    private let scenario: JSONValue
    private let storage: Storage?
    private var rig: Rig!
    private let unexpectedCalls = Locked<[HeldCall]>([])
    private let unexpectedQuestions = Locked<[HeldQuestion]>([])
    private var calls: [String: HeldCall] = [:]
    private var registrations: [String: Registration] = [:]
    private var lastPin = ""
    /// Earlier launches, and questions left open. Releasing either would end it.
    private var abandoned: [Any] = []

    init(_ scenario: JSONValue) {
        self.scenario = scenario
        storage = scenario["needs"]?.array?.contains("pairing") == true ? Storage() : nil
        launch(pins: scenario["given"]?["appPins"])
    }

    private func launch(pins: JSONValue?) {
        let ask: AppductClient.Ask = { [unexpectedQuestions] address in
            let (answers, answer) = AsyncStream.makeStream(of: Bool.self)
            unexpectedQuestions.update { $0.append(HeldQuestion(address: address, answer: answer)) }
            return await answers.first { _ in true } ?? false
        }
        rig = Rig(
            pins: pins?.array?.compactMap(\.string) ?? [], isComputer: scenario["given"]?["computer"] == true,
            storage: storage, ask: scenario["given"]?["canAsk"] == false ? nil : ask, ids: rig?.ids ?? Locked([:]))
    }

    func run() async throws {
        defer { for call in calls.values { end(call, with: .success(.null)) } }
        try await perform(scenario.list("steps"))
        try check(unexpectedCalls.value.isEmpty, "a handler ran that should not have")
    }

    private func perform(_ steps: [JSONValue]) async throws {
        for (index, step) in steps.enumerated() {
            do {
                try await perform(step)
            } catch {
                throw Mismatch(description: "step \(index), \(step.brief): \(error)")
            }
            await rig.settle()
        }
    }

    private func perform(_ step: JSONValue) async throws {
        switch step.text("do") {
        case "connect":
            let before = await rig.errorKinds().count
            rig.client.connect(step["link"]?.string ?? Rig.link)
            try check(
                (await rig.errorKinds().count > before) == (step["throws"] == true), "errors: \(rig.errors.value)")
        case "openUrl": rig.client.handleUrl(step.text("link"))
        case "useRelay": rig.client.submit(.useRelay(URL(string: step.text("url"))!, model: nil))
        case "relaunch":
            if step["damaged"] == true, let record = storage?.record {
                let whole = try Data(contentsOf: record)
                try whole.prefix(whole.count / 2).write(to: record)
            }
            abandoned.append(rig!)
            launch(pins: step["appPins"])
        case "disconnect": rig.client.disconnect()
        case "background": rig.client.didEnterBackground()
        case "foreground": rig.client.willEnterForeground()
        case "registerTool", "registerEvent":
            let registration = try? register(step)
            try check((registration == nil) == (step["throws"] == true), "wrong verdict on the descriptor")
            if let name = step["as"]?.string { registrations[name] = registration }
        case "dispose": registrations[step.text("registration")]!.remove()
        case "post": rig.client.postEvent(step.text("name"), payload: step["payload"])
        case "log": rig.client.log(LogLevel(rawValue: step.text("level"))!, step.text("message"))
        case "resolve", "reject":
            let thrown = Mismatch(description: step["message"]?.string ?? "")
            end(call(step), with: step["result"].map { .success($0) } ?? .failure(thrown))
            // Gives a result that must be discarded the time to be sent by mistake.
            try await Task.sleep(nanoseconds: 10_000_000)
        case "progress": call(step).call.reportProgress(step["progress"]?.double, message: step["message"]?.string)

        case "accept":
            try await rig.takeDial()
            // The SDK checks the key itself, and ends the session if this is not one that it pinned.
            if let pin = step["pins"]?.array?.first?.string { lastPin = pin }
            try check(step["pins"] == nil || rig.socket.url.scheme == "wss", "dialled \(rig.socket.url)")
            if rig.socket.url.scheme == "wss" { rig.socket.report(.presented(pin: lastPin)) }
            rig.socket.report(.opened)
        case "refuse":
            try await rig.takeDial()
            rig.socket.report(.closed(code: 1006, reason: ""))
        case "presentKey":
            try await rig.takeDial()
            rig.socket.report(.presented(pin: step.text("pin")))
        case "prove": try prove(step)
        case "receive": try rig.receive(step["frame"]!)
        case "receiveTogether": try await rig.receiveTogether(step.list("frames"))
        case "receiveText": rig.socket.report(.text(step.text("text")))
        case "drop": rig.socket.report(.closed(code: step["code"]!.int!, reason: step.text("reason")))

        case "advance": await rig.advance(ms: step["ms"]!.int!)
        case "group": try await perform(step.list("steps"))
        default: try await verify(step)
        }
    }

    private func verify(_ step: JSONValue) async throws {
        switch step.text("do") {
        case "expectFrame": try await rig.expectFrame(step["frame"]!)
        case "expectRegistry": try await expectRegistry(step.text("kind"), names: step.list("names"))
        case "expectEvents": try await expectBatches(of: "event", step)
        case "expectLogs": try await expectBatches(of: "log", step)
        case "expectAsked":
            let question: HeldQuestion = try await eventually("a question") { unexpectedQuestions.takeFirst() }
            try check(question.address.contains(step.text("address")), "asked about \(question.address)")
            guard let allow = step["allow"]?.bool else { return abandoned.append(question) }
            let errors = rig.errors.value.count
            question.answer.yield(allow)
            _ = try await eventually("the answer's effect") {
                (allow ? !rig.transport.waiting.isEmpty : rig.errors.value.count > errors) ? true : nil
            }
        case "expectSilence":
            try await rig.expectSilence()
            try check(unexpectedQuestions.value.isEmpty, "unexpected question")
        case "expectClosed":
            if let running = step["running"] { try await rig.expectFrame(["type": "app_closing", "running": running]) }
            let closure = rig.socket.closure.value
            let expected = JSONValue.compact(["code": step["code"], "reason": step["reason"]])
            try check(closure?.matches(expected) == true, "closed with \(closure?.brief ?? "nothing")")
        case "expectCall":
            let held: HeldCall = try await eventually("a call") { unexpectedCalls.takeFirst() }
            calls[step.text("as")] = held
            try check(held.tool == step.text("tool"), "\(held.tool) was called")
            try check(held.call.arguments == step["args"], "got \(held.call.arguments.brief)")
        case "expectCancelled": try check(call(step).isCancelled.value, "not cancelled")
        case "expectState":
            let state = await rig.state()
            try check("\(state)".hasPrefix(step.text("state")), "got \(state)")
            if let reason = step["reason"]?.string { try await rig.expectState(.closed(reason: reason)) }
        case "expectError", "expectNoError", "clearErrors":
            let errors = rig.errors.value
            rig.errors.update { $0 = [] }
            try check(
                step["do"] == "clearErrors" || errors.isEmpty == (step["do"] == "expectNoError"), "errors: \(errors)")
        default: throw Mismatch(description: "unknown step")
        }
    }

    private func prove(_ step: JSONValue) throws {
        let endpoint = Endpoint(address: Address(bytes: [127, 0, 0, 1]), port: UInt16(step["port"]!.int!), pins: [])
        let proofs = step.list("tokens").map { token in
            Pairing(endpoint: endpoint, sessionId: "", token: token.string!)
                .proof(of: rig.ids.value[step.text("nonce")]!, using: rig.transport.hashing!)
        }
        try rig.receive([
            "type": "session_proof", "session_id": step["session_id"]!, "proofs": .array(proofs.map { .string($0) }),
        ])
    }

    private func expectBatches(of kind: String, _ step: JSONValue) async throws {
        var entries: [JSONValue] = []
        let key = "\(kind)s"
        var next: Int?
        while next ?? 0 <= step["last"]!.int! {
            let batch = try await rig.nextFrame()
            try check(
                batch.matches(["type": "\(kind)_batch", "session_id": step["session_id"]!]), "got \(batch.brief)")
            try check(next == nil || batch["first"]?.int == next, "a break before \(batch.brief)")
            entries += batch.list(key)
            next = batch["first"]!.int! + batch.list(key).count
        }
        try check(next == step["last"]!.int! + 1, "they run up to \(next! - 1)")
        let compared = JSONValue.array(step["older"] == true ? entries.suffix(step.list(key).count) : entries)
        try check(compared.matches(step[key]!), "got \(compared.brief)")
    }

    private func expectRegistry(_ kind: String, names: [JSONValue]) async throws {
        let snapshot = try await rig.nextFrame()
        try check(snapshot["type"] == "\(kind)_registry_snapshot", "got \(snapshot.brief)")
        let listed = snapshot.list("\(kind)s").map { $0["name"]! }
        try check(names.starts(with: listed), "the snapshot has \(JSONValue.array(listed).brief)")
        for name in names.dropFirst(listed.count) {
            try await rig.expectFrame(["type": "\(kind)_registry_delta", "operation": "upsert", kind: ["name": name]])
        }
    }

    private func register(_ step: JSONValue) throws -> Registration {
        if let event = step["event"] { return try rig.client.registerEvent(EventDescriptor(wire: event)) }
        let tool = try ToolDescriptor(wire: step["tool"]!)
        return try rig.client.registerTool(tool) { [unexpectedCalls] call -> JSONValue in
            let held = HeldCall(tool: tool.name, call: call)
            return try await withTaskCancellationHandler {
                try await withCheckedThrowingContinuation { continuation in
                    held.resume.update { $0 = continuation }
                    unexpectedCalls.update { $0.append(held) }
                }
            } onCancel: {
                held.isCancelled.update { $0 = true }
            }
        }
    }

    private func call(_ step: JSONValue) -> HeldCall { calls[step.text("call")]! }

    private func end(_ call: HeldCall, with outcome: Result<JSONValue, Mismatch>) {
        call.resume.update { continuation in
            continuation?.resume(with: outcome)
            continuation = nil
        }
    }
}
