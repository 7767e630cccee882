#if APPDUCT_LIVE
import Foundation

/// One socket, from its dial to its close. Only the session's actor touches it.
final class Connection {
    let id: UUID
    let socket: any Socket
    /// Whether the peer has shown its key or its proof, if it must. Until then nothing that it says counts.
    var isTrusted: Bool
    var expectedProof: String?
    var ack: Ack?
    var unansweredPings = 0
    var unsentBytes = 0
    /// Answers to calls, each waiting for the events and the logs up to a position in their outboxes.
    var answers: [(events: Int, logs: Int, frame: Frame)] = []
    /// The close to send once everything is written.
    var pendingClose: Close?

    init(id: UUID, socket: any Socket, isTrusted: Bool) {
        self.id = id
        self.socket = socket
        self.isTrusted = isTrusted
    }

    func close(_ close: Close) {
        pendingClose = nil
        socket.close(code: close.code, reason: close.reason)
    }
}

/// What the SDK tells the daemon as it closes a socket.
struct Close: Equatable {
    /// Also a promise that every event and log was written.
    static let clean = Close(code: 1000, reason: "app_closed")
    static let backgrounded = Close(code: 1001, reason: "app_backgrounded")
    static let abandoned = Close(code: 4000, reason: "connection_lost")

    let code: Int
    let reason: String
}

/// Writing to the socket, and letting go of it.
extension Session {
    static let leavingPatience: TimeInterval = 2

    /// Sends the frames made for the session's id, or tells the listeners why they could not be made.
    func send(_ makeFrames: (String) throws -> [Frame]) {
        guard let pairing, connection != nil else { return }
        do {
            try makeFrames(pairing.sessionId).forEach(write)
        } catch {
            report(.invalidJSON, "A frame was not sent. \(error)")
        }
    }

    func write(_ frame: Frame) {
        guard let connection else { return }
        let size = frame.text.utf8.count
        connection.unsentBytes += size
        connection.socket.send(frame.text) { [weak self, id = connection.id] in
            self?.enqueue { $0.wrote(size, on: id) }
        }
    }

    private func wrote(_ size: Int, on id: UUID) {
        if let connection, connection.id == id {
            connection.unsentBytes -= size
            flush()
        } else if let left = leaving[id] {
            left.unsentBytes -= size
            if left.unsentBytes == 0, let close = left.pendingClose { left.close(close) }
        }
    }

    /// Writes what is waiting, up to a `backlog`, and closes once the socket has taken it. The session is free at once.
    func leave(_ close: Close, backlog: Int = .max, lastWord: (String) throws -> [Frame] = { _ in [] }) {
        guard let left = connection, let ack = left.ack else {
            return dropSocket(close == .clean ? .abandoned : close)
        }
        logs.settle()
        flush(backlog: backlog)
        // An answer may still wait for events that were posted after the app asked to leave.
        left.answers.map(\.frame).forEach(write)
        guard outbox.isDrained, logs.outbox.isDrained || !ack.takesLogs else { return dropSocket() }
        if ack.isNumbered { send(lastWord) }
        detach()
        leaving[left.id] = left
        if left.unsentBytes == 0 { left.close(close) } else { left.pendingClose = close }
        setup.clock.schedule(after: Self.leavingPatience) { [weak self, id = left.id] in
            self?.enqueue { $0.finishLeaving(id) }
        }
    }

    func finishLeaving(_ id: UUID) {
        guard let left = leaving.removeValue(forKey: id) else { return }
        if left.pendingClose != nil { left.close(.abandoned) }
        tellIfClosed()
    }

    func tellIfClosed() {
        guard leaving.isEmpty, !isClosingAfterAck else { return }
        for done in awaitingClose { done() }
        awaitingClose = []
    }

    func dropSocket(_ close: Close = .abandoned) {
        connection?.close(close)
        detach()
    }

    private func detach() {
        epoch += 1
        connection = nil
        for call in calls.values { call.task?.cancel() }
        calls = [:]
    }
}
#endif
