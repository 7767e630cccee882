#if APPDUCT_LIVE
import Foundation

/// Taking the app's events and logs, and writing them.
extension Session {
    /// Runs on the app's thread, so that the outbox alone bounds what a flood costs.
    nonisolated func post(_ name: String, _ payload: Result<JSONValue?, any Error>) {
        func complain(_ problem: String) { enqueue { $0.report(.eventDropped, "Event \(name.quoted) \(problem)") } }
        func keep(_ key: String, _ value: JSONValue?) throws {
            let ts = JSONValue.number(JSONNumber(milliseconds))
            let entry = try JSONObject(present: ["name": .string(name), "ts": ts, key: value]).membersText()
            guard entry.utf8.count <= Limits.contentBytes else {
                throw AppductError(
                    .frameTooLarge,
                    "The event takes \(entry.utf8.count) bytes, over the limit of \(Limits.contentBytes).")
            }
            // An event ends a series of identical logs. The flush that writes it writes them too.
            logs.settle()
            if outbox.append(entry) { enqueue { $0.noticePosts() } }
        }

        guard name.hasLength(in: Limits.text) else {
            return complain("was not sent. A name is 1 to 4096 UTF-16 units long.")
        }
        do {
            try keep("payload", payload.get())
        } catch let unsent as UnsentPayload {
            try? keep("payload_error", .string(unsent.cause.cut()))
        } catch {
            let cause = "The payload could not be sent. \(ToolFailure.message(of: error))".cut()
            // A name and a sentence always fit.
            try? keep("payload_error", .string(cause))
            complain("goes without its payload. \(cause)")
        }
    }

    private func noticePosts() {
        let (position, lost) = outbox.takeAnnouncement()
        if lost > 0, !hasReportedOverflow {
            hasReportedOverflow = true
            report(.eventDropped, "Too many events are waiting for the daemon, so the oldest are being dropped.")
        }
        // To the back of the mailbox, behind whatever the app asked for before it posted these.
        enqueue { $0.releaseEvents(through: position) }
    }

    func releaseEvents(through position: Int) {
        outbox.release(through: position)
        flush()
    }

    /// Runs on the app's thread, as `post` does. A binding that hands a log over late says how many `events_since`.
    nonisolated func log(_ entry: JSONObject) {
        let shared = entry.members.filter { !["count", "events_since"].contains($0.key) }
        guard let content = try? JSONObject(shared).membersText() else { return }
        let line = Logbook.Line(
            content: content, milliseconds: milliseconds, count: entry["count"]?.int ?? 1,
            after: outbox.position - max(entry["events_since"]?.int ?? 0, 0))
        let (wakes, startsTimer) = logs.add(line)
        if wakes { enqueue { $0.flush() } }
        guard startsTimer else { return }
        setup.clock.schedule(after: 1) { [weak self] in
            self?.logs.timerFired()
            self?.enqueue { $0.flush() }
        }
    }

    private nonisolated var milliseconds: Int64 { Int64((setup.clock.now * 1000).rounded()) }

    /// Writes events and logs while the socket's backlog is under `backlog` bytes, and each answer once those that came
    /// before it are written.
    func flush(backlog: Int = Limits.backlogBytes) {
        logs.outbox.release(through: logs.outbox.takeAnnouncement().position)
        guard let connection, let ack = connection.ack, let session = pairing?.sessionId else { return }
        while true {
            while let answer = connection.answers.first, outbox.isWritten(through: answer.events),
                !ack.takesLogs || logs.outbox.isWritten(through: answer.logs)
            {
                write(connection.answers.removeFirst().frame)
            }
            guard connection.unsentBytes < backlog else { return }
            guard let frame = nextEvents(ack, session) ?? nextLogs(ack, session) else { return }
            write(frame)
        }
    }

    /// None overtakes a log that came before it, since a reader that had passed the event would see them out of order.
    private func nextEvents(_ ack: Ack, _ session: String) -> Frame? {
        let (bytes, last) = (ack.isNumbered ? Limits.contentBytes : 0, ack.takesLogs ? logs.outbox.nextAfter : nil)
        guard let (first, entries) = outbox.take(upTo: bytes, through: last ?? .max) else { return nil }
        hasReportedOverflow = false
        return ack.isNumbered
            ? Frame(batchOf: "event", entries, first: first, session: session)
            : Frame(event: entries[0], session: session)
    }

    private func nextLogs(_ ack: Ack, _ session: String) -> Frame? {
        guard ack.takesLogs, let (first, entries) = logs.outbox.take(upTo: Limits.contentBytes) else { return nil }
        return Frame(batchOf: "log", entries, first: first, session: session)
    }
}
#endif
