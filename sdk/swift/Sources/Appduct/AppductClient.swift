import Foundation

/// An app's end of Appduct. Keep one for the app's life: releasing it closes its socket.
///
/// Every method may be called from any thread, and takes effect in the order called. Only `close` ever waits.
public final class AppductClient: Sendable {
    /// Asks the person whether to connect to the daemon at an address, such as `192.168.1.20:8443`. Its task is
    /// cancelled when the answer is no longer wanted.
    public typealias Ask = @Sendable (_ address: String) async -> Bool

    #if APPDUCT_LIVE
    /// False in a release build that has not opted in, or with `APPDUCT=off` in the environment. Such a client never
    /// connects.
    public static let isLive = ProcessInfo.processInfo.environment["APPDUCT"] != "off"
    #else
    public static let isLive = false
    #endif

    /// The app's own folder in Application Support on Apple's platforms, and nil on others.
    public static var defaultStorage: URL? {
        #if APPDUCT_LIVE && canImport(Darwin)
        // Apps outside a sandbox share Application Support.
        return FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask).first?
            .appendingPathComponent(Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName)
        #else
        return nil
        #endif
    }

    /// The system's alert in an iOS or macOS app, and nil in an extension or a program with no screen.
    public static var defaultAsk: Ask? {
        #if APPDUCT_LIVE && (os(iOS) || os(macOS))
        guard Bundle.main.bundleURL.pathExtension == "app" else { return nil }
        return { await LinkAlert.ask(about: $0) }
        #else
        return nil
        #endif
    }

    /// Read for its effect, which a static has only once.
    private static let explainInertness: Void = NSLog(
        "appduct: inert, because this package was compiled for release. Xcode does that unless the build "
            + "configuration's name has Debug in it. For a QA build, set APPDUCT_LIVE_IN_RELEASE=1.")

    let submit: @Sendable (Command) -> Void

    init(submit: @escaping @Sendable (Command) -> Void) { self.submit = submit }

    /// Makes a client, which connects at once if an earlier launch stored a pairing.
    /// - Parameters:
    ///   - pins: Daemon keys to trust in place of a link's pin. A release build needs at least one.
    ///   - storage: The directory under which the pairing is kept. With nil, every launch needs a link.
    ///   - ask: Decides on a link that `handleUrl` cannot trust by itself. With nil, such a link is refused.
    public convenience init(
        pins: [String] = [], device: Device = .current, storage: URL? = AppductClient.defaultStorage,
        ask: Ask? = AppductClient.defaultAsk, transport: any Transport
    ) {
        #if APPDUCT_LIVE
        guard Self.isLive else {
            self.init(submit: { _ in })
            return
        }
        let setup = Session.Setup(
            trust: Trust(appPins: pins), device: device, transport: transport,
            store: storage.map(PairingStore.init(in:)), ask: ask)
        let submit = Session.start(setup)
        #if os(iOS)
        self.init(submit: { [lifecycle = Lifecycle(submit)] command in
            withExtendedLifetime(lifecycle) { submit(command) }
        })
        #else
        self.init(submit: submit)
        #endif
        #else
        self.init(submit: Self.discarding())
        #endif
    }

    #if canImport(Security)
    /// A client that connects with `URLSession`.
    public convenience init(
        pins: [String] = [], device: Device = .current, storage: URL? = AppductClient.defaultStorage,
        ask: Ask? = AppductClient.defaultAsk
    ) {
        #if APPDUCT_LIVE
        self.init(pins: pins, device: device, storage: storage, ask: ask, transport: URLSessionTransport())
        #else
        self.init(submit: Self.discarding())
        #endif
    }
    #endif

    private static func discarding() -> @Sendable (Command) -> Void {
        _ = explainInertness
        return { _ in }
    }

    deinit { submit(.release) }

    // MARK: Connecting

    /// Takes a URL that the app was opened with. Any page or app can send one, so a link from `appduct sessions link`
    /// is followed only if its key is built in or paired, it is for loopback on a computer, or `ask` allows it.
    /// A refusal goes to the listeners.
    /// - Returns: Whether the URL was meant for Appduct. If not, route it as usual.
    @discardableResult
    public func handleUrl(_ url: URL) -> Bool { handleUrl(url.absoluteString) }

    @discardableResult
    public func handleUrl(_ url: String) -> Bool {
        guard LinkParameters(of: url) != nil else { return false }
        submit(.openLink(url, isOwn: false))
        return true
    }

    /// Connects with a link that the program itself chose, replacing any session. Nobody is asked, so never pass it
    /// a URL that the app was opened with. A refusal goes to the listeners.
    public func connect(_ link: String) { submit(.openLink(link, isOwn: true)) }

    /// Ends the session and forgets the pairing. Registrations and unsent events stay, for the next link.
    public func disconnect() { submit(.disconnect) }

    /// A clean exit: writes every event and log, closes the socket, and returns within four seconds.
    /// The pairing stays, so the next launch continues the session.
    public func close() async {
        guard Self.isLive else { return }
        await withCheckedContinuation { continuation in submit(.close { continuation.resume() }) }
    }

    /// Closes the socket, so that callers are told why the app does not answer. On iOS the client does so by itself.
    public func didEnterBackground() { submit(.setBackgrounded(true)) }

    /// Resumes the session. On iOS the client does so by itself.
    public func willEnterForeground() { submit(.setBackgrounded(false)) }

    // MARK: Listening

    /// Calls `listener` with the current state, then with each change and error. It runs on the session's actor,
    /// so it must not block.
    @discardableResult
    public func addListener(_ listener: @escaping @Sendable (Update) -> Void) -> Registration {
        if !Self.isLive { listener(.state(.idle)) }
        return register({ .addListener($0, listener) }, undo: { .removeListener($0) })
    }

    /// What a listener added now would hear. A reader that falls behind gets the newest 1,024 updates.
    public func updates() -> AsyncStream<Update> {
        AsyncStream(bufferingPolicy: .bufferingNewest(1024)) { continuation in
            let listening = addListener { continuation.yield($0) }
            continuation.onTermination = { _ in listening.remove() }
        }
    }

    // MARK: Tools

    /// Offers a tool, replacing any of that name. Throws if the descriptor is invalid.
    @discardableResult
    public func registerTool<Output: Encodable>(
        _ tool: ToolDescriptor, file: String = #fileID, line: Int = #line,
        handler: @escaping @Sendable (ToolCall) async throws -> Output
    ) throws -> ToolRegistration {
        try addTool(tool, file, line) { call in
            let output = try await handler(call)
            do {
                return try JSONValue(encoding: output)
            } catch {
                throw ToolFailure(.serialization, causedBy: error)
            }
        }
    }

    /// Offers a tool whose result is `null`.
    @discardableResult
    public func registerTool(
        _ tool: ToolDescriptor, file: String = #fileID, line: Int = #line,
        handler: @escaping @Sendable (ToolCall) async throws -> Void
    ) throws -> ToolRegistration {
        try addTool(tool, file, line) { call in
            try await handler(call)
            return .null
        }
    }

    // MARK: Events

    /// Declares an event, replacing any of that name. Throws if the descriptor is invalid.
    @discardableResult
    public func registerEvent(_ event: EventDescriptor) throws -> EventRegistration {
        addEvent(name: event.name, json: try event.validated())
    }

    /// Posts an event, declared or not. It is kept until a daemon has it. Any loss goes to the listeners.
    public func postEvent(_ name: String, payload: JSONValue? = nil) {
        submit(.post(name: name, payload: .success(payload)))
    }

    public func postEvent(_ name: String, payload: some Encodable) {
        guard Self.isLive else { return }
        submit(.post(name: name, payload: Result { try JSONValue(encoding: payload) }))
    }

    // MARK: Logs

    /// Adds a line to the session's logs, which are kept apart from its events. A long message is cut.
    public func log(_ level: LogLevel, _ message: String) {
        guard Self.isLive else { return }
        let limit = Limits.text.upperBound
        let text = message.utf16.dropFirst(limit).isEmpty ? message : message.cut(to: limit - 1) + "…"
        submit(.log(JSONObject(present: ["name": "log", "level": .string(level.rawValue), "message": .string(text)])))
    }

    // MARK: Registering

    private func addTool(
        _ tool: ToolDescriptor, _ file: String, _ line: Int,
        handler: @escaping @Sendable (ToolCall) async throws -> JSONValue
    ) throws -> Registration {
        addTool(tool, json: try tool.validated(), site: "the handler registered at \(file):\(line)") {
            Reply(body: try await handler($0))
        }
    }

    func addTool(_ tool: ToolDescriptor, json: JSONValue, site: String, handler: @escaping ToolHandler) -> Registration
    {
        register({ .addTool($0, tool, json: json, handler, site: site) }, undo: { .removeTool($0, name: tool.name) })
    }

    func addEvent(name: String, json: JSONValue) -> Registration {
        register({ .addEvent($0, name: name, json: json) }, undo: { .removeEvent($0, name: name) })
    }

    private func register(_ add: (UUID) -> Command, undo: @escaping @Sendable (UUID) -> Command) -> Registration {
        let id = UUID()
        submit(add(id))
        return Registration { [weak self] in self?.submit(undo(id)) }
    }
}
