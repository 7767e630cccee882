#if APPDUCT_LIVE
import Foundation

/// What outlasts a socket.
struct Pairing {
    let link: Link
    let endpoint: Endpoint
    /// Nil until the link is claimed.
    var resumeToken: String?
    /// When to stop dialling: the link's expiry, then the end of the grace that follows the latest loss.
    var giveUpAt: TimeInterval
    var retries = 0
}

/// One socket, from its dial to its loss.
struct Connection {
    let socket: any Socket
    let unsentBytes = Backlog(limit: Limits.unsentBytes)
    var isTrusted: Bool
    var ack: Ack?
    var unansweredPings = 0
}

/// Claiming, resuming and ending.
extension Session {
    private static let handshakeTimeout: TimeInterval = 15

    func open(_ url: String) {
        do {
            let link = try Link(url: url)
            let endpoint = try setup.trust.endpoint(for: link, now: setup.clock.now)
            // iOS may deliver one link twice, and a second claim would only end the session that the first began.
            guard link.token != pairing?.link.token || link.sessionId != pairing?.link.sessionId else { return }
            forgetPairing(reason: "replaced")
            pairing = Pairing(link: link, endpoint: endpoint, giveUpAt: link.expiresAt)
            state = .connecting
            dial()
        } catch {
            tell(.error(error))
        }
    }

    func end(reason: String) {
        guard pairing != nil else { return }
        forgetPairing(reason: reason)
        state = .closed(reason: reason)
    }

    func setBackgrounded(_ backgrounded: Bool) {
        guard backgrounded != isBackgrounded else { return }
        isBackgrounded = backgrounded
        if backgrounded {
            suspend(reason: "app_backgrounded")
        } else {
            pairing?.retries = 0
            dial()
        }
    }

    private func dial() {
        guard let pairing, !isBackgrounded else { return }
        guard setup.clock.now < pairing.giveUpAt else {
            let reason = pairing.resumeToken == nil ? "link_expired" : "grace_expired"
            return fail(
                .connectionFailed, "The daemon was not reached in time (\(reason)). Make a new link.", reason: reason)
        }
        let socket = setup.transport.open(pairing.endpoint.url) { [weak self, epoch] event in
            self?.enqueue(in: epoch) { $0.handle(event) }
        }
        connection = Connection(socket: socket, isTrusted: pairing.endpoint.pins.isEmpty)
        schedule(after: Self.handshakeTimeout) { if $0.ack == nil { $0.retry(after: "no answer") } }
    }

    private func handle(_ event: SocketEvent) {
        switch event {
        case .presented(let pin):
            guard pairing?.endpoint.pins.contains(pin) == true else { return distrust("the key \(pin.quoted)") }
            connection?.isTrusted = true
        case .opened:
            guard connection?.isTrusted == true else { return distrust("no key") }
            introduce()
        case .text(let text): receive(text)
        case .pong: connection?.unansweredPings = 0
        case .closed(1000, let reason): end(reason: reason)
        case .closed(1008, let reason):
            fail(.connectionFailed, "The daemon refused the session: \(reason.quoted).", reason: reason)
        case .closed(let code, let reason): retry(after: "\(code) \(reason.quoted)")
        }
    }

    private func distrust(_ presented: String) {
        fail(.pinMismatch, "The server presented \(presented), which does not match the pin.", reason: "pin_mismatch")
    }

    private func introduce() {
        guard let pairing else { return }
        if let token = pairing.resumeToken {
            return send {
                [try Frame("session_resume", session: $0, ["protocol_version": 2, "resume_token": .string(token)])]
            }
        }
        func field(_ text: String?) -> JSONValue? { text.map { .string($0.cut(to: Limits.deviceField)) } }
        let fields: KeyValuePairs<String, JSONValue?> = [
            "protocol_version": 2, "token": .string(pairing.link.token),
            "device_manufacturer": field(setup.device.manufacturer),
            "device_model": field(setup.device.model), "device_os": field(setup.device.os),
        ]
        send { [try Frame("session_claim", session: $0, fields)] }
    }

    /// Whatever is not understood is ignored, since a newer daemon may have more to say.
    private func receive(_ text: String) {
        guard connection?.isTrusted == true, text.utf8.count <= Limits.frameBytes else { return }
        var reader = JSONReader(text)
        guard let frame = try? reader.readDocument(), frame["session_id"]?.string == pairing?.link.sessionId else {
            return
        }
        if ack != nil {
            receiveCallFrame(frame, isTooDeep: reader.skippedDeepValues)
        } else if let ack = Ack(frame) {
            activate(ack)
        }
    }

    private func activate(_ ack: Ack) {
        connection?.ack = ack
        pairing?.resumeToken = ack.resumeToken
        pairing?.retries = 0
        send(tools.snapshotFrames)
        if ack.takesEventRegistry { send(events.snapshotFrames) }
        send { _ in queuedEvents }
        queuedEvents = []
        state = .active(alias: ack.alias)
        keepAlive(every: ack.keepaliveInterval)
    }

    private func keepAlive(every interval: TimeInterval) {
        schedule(after: interval) { session in
            guard let connection = session.connection, connection.unansweredPings < 2 else {
                return session.retry(after: "unanswered pings")
            }
            session.connection?.unansweredPings += 1
            connection.socket.ping()
            session.keepAlive(every: interval)
        }
    }

    /// A claim is retried too: on iOS the first dial can fail while the user is asked for local network access.
    private func retry(after cause: String) {
        suspend(reason: "connection_lost")
        guard let pairing else { return }
        if pairing.resumeToken == nil, pairing.retries == 0 {
            report(
                .connectionFailed, "Could not reach \(pairing.endpoint.url) (\(cause)). Trying until the link expires.")
        }
        let backoff = setup.random() * min(30, 0.5 * pow(2, Double(pairing.retries)))
        self.pairing?.retries += 1
        schedule(after: max(0, min(backoff, pairing.giveUpAt - setup.clock.now))) { $0.dial() }
    }

    private func suspend(reason: String) {
        if let ack {
            pairing?.giveUpAt = setup.clock.now + ack.grace
            state = .reconnecting
        }
        dropSocket(code: 1001, reason: reason)
    }

    private func fail(_ kind: AppductError.Kind, _ message: String, reason: String) {
        report(kind, message)
        end(reason: reason)
    }

    private func forgetPairing(reason: String) {
        dropSocket(code: 1000, reason: reason)
        pairing = nil
        if !queuedEvents.isEmpty {
            report(.eventDropped, "The session ended with queued events unsent: \(queuedEvents.count).")
        }
        queuedEvents = []
    }

    private func dropSocket(code: Int, reason: String) {
        epoch += 1
        connection?.socket.close(code: code, reason: reason)
        connection = nil
        for call in calls.values { call.task.cancel() }
        calls = [:]
    }
}
#endif
