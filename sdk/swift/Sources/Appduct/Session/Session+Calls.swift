#if APPDUCT_LIVE
import Foundation

struct Tool {
    let descriptor: ToolDescriptor
    let handler: ToolHandler
    /// Where the app registered it. A Swift error carries no stack, so this is the one frame that is known.
    let site: String

    var timeoutMs: Int {
        min(max(descriptor.timeoutMs ?? 10_000, Limits.timeoutMs.lowerBound), Limits.timeoutMs.upperBound)
    }

    func run(_ call: ToolCall) async -> Reply {
        if let schema = descriptor.inputSchema,
            let problem = SchemaCheck.problem(with: call.arguments, at: "args", under: schema)
        {
            return ToolFailure(.invalidInput, problem).reply
        }
        do {
            return try await handler(call)
        } catch {
            return (error as? ToolFailure ?? ToolFailure(thrown: error, at: site)).reply
        }
    }
}

/// How many events and logs the run had at one moment.
struct Counts {
    let events: Int
    let logs: Int
}

struct RunningCall {
    /// Tells this call from a later one to which the daemon gave the same id.
    let ticket: UUID
    /// As the handler began.
    let after: Counts
    /// Absent until the handler has begun.
    var task: Task<Void, Never>?
}

/// Running tools.
extension Session {
    func receiveCallFrame(_ frame: JSONValue, isTooDeep: Bool) {
        guard let id = frame["id"]?.string, id.hasLength(in: Limits.id) else { return }
        if frame["type"] == "tool_cancel", let call = calls[id] {
            let reason = frame["reason"]?.string ?? "no reason given"
            abort(id, call.ticket, ToolFailure(.cancelled, "The call was cancelled: \(reason)."))
        }
        guard frame["type"] == "tool_call", calls[id] == nil, let name = frame["name"]?.string else { return }
        guard let tool = tools[name] else {
            return answer(id, ToolFailure(.notFound, "No tool is called \(name.quoted).").reply)
        }
        guard !isTooDeep else { return answer(id, ToolFailure(.invalidInput, causedBy: JSONValue.tooDeep).reply) }
        guard let arguments = frame["args"], arguments.object != nil else {
            return answer(id, ToolFailure(.invalidInput, "args must be an object").reply)
        }
        start(id, tool, arguments)
    }

    private func start(_ id: String, _ tool: Tool, _ arguments: JSONValue) {
        let (ticket, after) = (UUID(), settledCounts())
        flush()
        let call = ToolCall(arguments: arguments, daemonRedacts: ack?.takesLogs == true) {
            [weak self] progress, message in
            self?.enqueue { $0.sendProgress(id, ticket, progress, message) }
        }
        calls[id] = RunningCall(ticket: ticket, after: after)
        // Behind the frames that have already been read, since one of them may cancel it.
        enqueue { $0.begin(id, ticket, tool, call) }
        schedule(after: Double(tool.timeoutMs) / 1000) { [timeoutMs = tool.timeoutMs] in
            $0.abort(id, ticket, ToolFailure(.timeout, "The tool did not finish within \(timeoutMs) ms."))
        }
    }

    private func begin(_ id: String, _ ticket: UUID, _ tool: Tool, _ call: ToolCall) {
        guard calls[id]?.ticket == ticket else { return }
        calls[id]?.task = Task.detached { [weak self] in
            guard !Task.isCancelled else { return }
            let reply = await tool.run(call)
            self?.enqueue { $0.finish(id, ticket, reply) }
        }
    }

    private func sendProgress(_ id: String, _ ticket: UUID, _ progress: Double?, _ message: String?) {
        guard calls[id]?.ticket == ticket else { return }
        let fields: KeyValuePairs<String, JSONValue?> = [
            "id": .string(id), "progress": progress.map { JSONValue($0) },
            "message": message.flatMap { $0.isEmpty ? nil : .string($0.cut()) },
        ]
        send { [try Frame("tool_call_progress", session: $0, fields)] }
    }

    private func abort(_ id: String, _ ticket: UUID, _ failure: ToolFailure) {
        finish(id, ticket, failure.reply)?.task?.cancel()
    }

    /// Answers the call and returns it, unless it is already over.
    @discardableResult
    private func finish(_ id: String, _ ticket: UUID, _ reply: Reply) -> RunningCall? {
        guard let call = calls[id], call.ticket == ticket else { return nil }
        answer(id, reply, after: call.after)
        return calls.removeValue(forKey: id)
    }

    private func settledCounts() -> Counts {
        logs.settle()
        return Counts(events: outbox.posted, logs: logs.outbox.posted)
    }

    /// It goes out behind the events and logs that came before it.
    private func answer(_ id: String, _ reply: Reply, after: Counts? = nil) {
        guard let session = pairing?.sessionId else { return }
        let now = settledCounts()
        let after = after ?? now
        func queue(_ reply: Reply) throws {
            let fields: KeyValuePairs<String, JSONValue?> = [
                "id": .string(id), reply.isError ? "error" : "result": reply.body,
                "redact": reply.redact ? true : nil, "after": ack?.isNumbered == true ? JSONValue(after.events) : nil,
                "logs_after": ack?.takesLogs == true ? JSONValue(after.logs) : nil,
            ]
            let frame = try Frame(reply.isError ? "tool_error" : "tool_result", session: session, fields)
            connection?.answers.append((outbox.position, logs.outbox.position, frame))
        }
        do {
            try queue(reply)
        } catch {
            // A failure's texts are cut short, so it always fits.
            try? queue(ToolFailure(.serialization, causedBy: error).reply)
        }
        flush()
    }
}
#endif
