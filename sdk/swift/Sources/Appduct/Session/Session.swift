#if APPDUCT_LIVE
import Foundation

/// All of a client's state. Commands, socket events, timers and results reach it through one mailbox, since calls
/// made straight to an actor may run in any order.
actor Session {
    typealias Job = @Sendable (isolated Session) -> Void

    struct Setup {
        var trust: Trust
        var device: Device
        var transport: any Transport
        var clock: any SessionClock = SystemClock()
        var random: @Sendable () -> Double = { .random(in: 0..<1) }
    }

    /// Held only by the client. Releasing it lets the session finish its mail and go.
    private final class MailboxOwner: Sendable {
        let mailbox: AsyncStream<Job>.Continuation
        init(_ mailbox: AsyncStream<Job>.Continuation) { self.mailbox = mailbox }
        deinit { mailbox.finish() }
    }

    let setup: Setup
    let unprocessedEvents = Backlog(limit: Limits.unprocessedEvents)
    private let mailbox: AsyncStream<Job>.Continuation
    private var listeners: [(id: UUID, hear: @Sendable (Update) -> Void)] = []

    var state = ConnectionState.idle {
        didSet { if state != oldValue { tell(.state(state)) } }
    }
    var pairing: Pairing?
    var connection: Connection?
    /// Goes up whenever a socket or a wait for one is abandoned, which voids its timers and late events.
    var epoch = 0
    var isBackgrounded = false
    var tools = Registry<Tool>(kind: "tool")
    var events = Registry<Void>(kind: "event")
    var queuedEvents: [Frame] = []
    var calls: [String: RunningCall] = [:]

    private init(_ setup: Setup, mailbox: AsyncStream<Job>.Continuation) {
        self.setup = setup
        self.mailbox = mailbox
    }

    /// Starts a session, which lives as long as the returned function.
    static func start(_ setup: Setup) -> @Sendable (Command) -> Void {
        let (jobs, mailbox) = AsyncStream.makeStream(of: Job.self)
        let session = Session(setup, mailbox: mailbox)
        Task.detached { await session.run(jobs) }
        let owner = MailboxOwner(mailbox)
        return { [clock = setup.clock] command in
            if case .post = command {
                guard session.unprocessedEvents.admits() else { return }
                session.unprocessedEvents.add(1)
            }
            let time = clock.now
            owner.mailbox.yield { $0.perform(command, givenAt: time) }
        }
    }

    private func run(_ jobs: AsyncStream<Job>) async {
        for await job in jobs { job(self) }
    }

    nonisolated func enqueue(_ job: @escaping Job) { mailbox.yield(job) }

    /// Drops the job if `epoch` is over by its turn.
    nonisolated func enqueue(in epoch: Int, _ job: @escaping Job) {
        enqueue { if $0.epoch == epoch { job($0) } }
    }

    func schedule(after seconds: TimeInterval, _ job: @escaping Job) {
        setup.clock.schedule(after: seconds) { [weak self, epoch] in self?.enqueue(in: epoch, job) }
    }

    func report(_ kind: AppductError.Kind, _ message: String) { tell(.error(AppductError(kind, message))) }

    func tell(_ update: Update) {
        for listener in listeners { listener.hear(update) }
    }

    private func perform(_ command: Command, givenAt time: TimeInterval) {
        switch command {
        case .openLink(let url): open(url)
        case .disconnect: end(reason: "disconnected")
        case .setBackgrounded(let isBackgrounded): setBackgrounded(isBackgrounded)
        case .post(let name, let payload): post(name, payload, at: time)
        case .addTool(let id, let descriptor, let json, let handler):
            tools.add(
                Tool(descriptor: descriptor, handler: handler), name: descriptor.name, descriptor: json, owner: id)
            if ack != nil { send { [try tools.upsertFrame(json, session: $0)] } }
        case .removeTool(let id, let name):
            guard tools.remove(name: name, owner: id), ack != nil else { return }
            send { [try tools.removeFrame(name: name, session: $0)] }
        case .addEvent(let id, let name, let json):
            events.add((), name: name, descriptor: json, owner: id)
            if ack?.takesEventRegistry == true { send { [try events.upsertFrame(json, session: $0)] } }
        case .removeEvent(let id, let name):
            guard events.remove(name: name, owner: id), ack?.takesEventRegistry == true else { return }
            send { [try events.removeFrame(name: name, session: $0)] }
        case .addListener(let id, let hear):
            listeners.append((id, hear))
            hear(.state(state))
        case .removeListener(let id): listeners.removeAll { $0.id == id }
        }
    }

    /// Present while the session is active.
    var ack: Ack? { connection?.ack }

    /// Sends the frames made for the session's id, or tells the listeners why they could not be made.
    func send(_ makeFrames: (String) throws -> [Frame]) {
        guard let pairing, let connection else { return }
        do {
            for frame in try makeFrames(pairing.link.sessionId) {
                let (size, unsent) = (frame.text.utf8.count, connection.unsentBytes)
                unsent.add(size)
                connection.socket.send(frame.text) { unsent.add(-size) }
            }
        } catch {
            report(.invalidJSON, "A frame was not sent. \(error)")
        }
    }
}
#endif
