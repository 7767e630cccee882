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
        var store: PairingStore?
        var ask: AppductClient.Ask?
        var clock: any SessionClock = SystemClock()
        var random: @Sendable () -> Double = { .random(in: 0..<1) }
    }

    let setup: Setup
    let outbox = Outbox(sent: .init(entries: 4096, bytes: 4 << 20), waiting: .init(entries: 65_536, bytes: 32 << 20))
    let logs: Logbook
    private let mailbox: AsyncStream<Job>.Continuation
    private var listeners: [(id: UUID, hear: @Sendable (Update) -> Void)] = []

    var state = ConnectionState.idle {
        didSet { if state != oldValue { tell(.state(state)) } }
    }
    var tools = Registry<Tool>(kind: "tool")
    var events = Registry<Void>(kind: "event")
    var calls: [String: RunningCall] = [:]
    var run = Run()
    var hasReportedOverflow = false

    var pairing: Pairing?
    /// The session that the app left for a link that is not yet claimed.
    var former: Pairing?
    var question: Question?
    var relay: Relay?

    var connection: Connection?
    /// Goes up whenever a socket or a wait is over, which voids its timers.
    var epoch = 0
    var isBackgrounded = false
    var retries = 0
    /// The uptime at which to stop dialling.
    var giveUpAt = TimeInterval.infinity
    /// Sockets that the session has let go of, and that have yet to close.
    var leaving: [UUID: Connection] = [:]
    var isClosingAfterAck = false
    var awaitingClose: [@Sendable () -> Void] = []

    /// Present while the session is active.
    var ack: Ack? { connection?.ack }

    private init(_ setup: Setup, mailbox: AsyncStream<Job>.Continuation) {
        self.setup = setup
        self.mailbox = mailbox
        logs = Logbook(events: outbox)
    }

    /// Starts a session, which lives until it is given `release`.
    static func start(_ setup: Setup) -> @Sendable (Command) -> Void {
        let (jobs, mailbox) = AsyncStream.makeStream(of: Job.self)
        let session = Session(setup, mailbox: mailbox)
        session.enqueue { $0.resumeStoredPairing() }
        Task.detached { await session.work(through: jobs) }
        return { command in
            if case .post(let name, let payload) = command { return session.post(name, payload) }
            if case .log(let entry) = command { return session.log(entry) }
            session.enqueue { [posted = session.outbox.position] in
                $0.releaseEvents(through: posted)
                $0.perform(command)
            }
        }
    }

    private func work(through jobs: AsyncStream<Job>) async {
        for await job in jobs { job(self) }
    }

    nonisolated func enqueue(_ job: @escaping Job) { mailbox.yield(job) }

    /// Drops the job if the epoch is over by its turn.
    func schedule(after seconds: TimeInterval, _ job: @escaping Job) {
        setup.clock.schedule(after: seconds) { [weak self, epoch] in
            self?.enqueue { if $0.epoch == epoch { job($0) } }
        }
    }

    func report(_ kind: AppductError.Kind, _ message: String) { tell(.error(AppductError(kind, message))) }

    func tell(_ update: Update) {
        for listener in listeners { listener.hear(update) }
    }

    private func perform(_ command: Command) {
        switch command {
        case .openLink(let url, let isOwn): open(url, isOwn: isOwn)
        case .useRelay(let url, let model): useRelay(Relay(url: url, model: model))
        case .disconnect: disconnect()
        case .close(let done): close(then: done)
        case .release: close { [mailbox] in mailbox.finish() }
        case .setBackgrounded(let isBackgrounded): setBackgrounded(isBackgrounded)
        case .post(let name, let payload): post(name, payload)
        case .log(let entry): log(entry)
        case .addTool(let id, let descriptor, let json, let handler, let site):
            let tool = Tool(descriptor: descriptor, handler: handler, site: site)
            tools.add(tool, name: descriptor.name, descriptor: json, owner: id)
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
}
#endif
