import Foundation

/// An app's end of Appduct. Keep one for the app's life: releasing it disconnects.
///
/// Every method may be called from any thread, returns without waiting for the network, and takes effect in the
/// order called.
public final class AppductClient: Sendable {
    private let submit: @Sendable (Command) -> Void

    init(submit: @escaping @Sendable (Command) -> Void) { self.submit = submit }

    #if APPDUCT_LIVE
    /// False in a release build that has not opted in. Such a client never connects.
    public static let isLive = true

    /// - Parameter pins: Daemon keys to trust in place of a link's pin. A release build needs at least one.
    public convenience init(pins: [String] = [], device: Device = .current, transport: any Transport) {
        self.init(
            submit: Session.start(Session.Setup(trust: Trust(appPins: pins), device: device, transport: transport)))
    }
    #else
    public static let isLive = false

    public convenience init(pins: [String] = [], device: Device = .current, transport: any Transport) {
        self.init { _ in }
    }
    #endif

    #if canImport(Security)
    /// A client that connects with `URLSession`.
    public convenience init(pins: [String] = [], device: Device = .current) {
        #if APPDUCT_LIVE
        self.init(pins: pins, device: device, transport: URLSessionTransport())
        #else
        self.init { _ in }
        #endif
    }
    #endif

    deinit { submit(.disconnect) }

    // MARK: Connecting

    /// Connects with a link from `appduct sessions link`, replacing any session. A refusal goes to the listeners.
    /// - Returns: Whether the URL was meant for Appduct. If not, route it as usual.
    @discardableResult
    public func handleUrl(_ url: URL) -> Bool { handleUrl(url.absoluteString) }

    @discardableResult
    public func handleUrl(_ url: String) -> Bool {
        guard LinkParameters(of: url) != nil else { return false }
        submit(.openLink(url))
        return true
    }

    /// Ends the session. Registrations stay, for the next link.
    public func disconnect() { submit(.disconnect) }

    /// Closes the socket, so that callers are told why the app does not answer.
    public func didEnterBackground() { submit(.setBackgrounded(true)) }

    /// Resumes the session.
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
        _ tool: ToolDescriptor, handler: @escaping @Sendable (ToolCall) async throws -> Output
    ) throws -> ToolRegistration {
        try addTool(tool) { call in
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
        _ tool: ToolDescriptor, handler: @escaping @Sendable (ToolCall) async throws -> Void
    ) throws -> ToolRegistration {
        try addTool(tool) { call in
            try await handler(call)
            return .null
        }
    }

    // MARK: Events

    /// Declares an event, replacing any of that name. Throws if the descriptor is invalid.
    @discardableResult
    public func registerEvent(_ event: EventDescriptor) throws -> EventRegistration {
        let json = try event.validated()
        return register({ .addEvent($0, name: event.name, json: json) }, undo: { .removeEvent($0, name: event.name) })
    }

    /// Posts an event, declared or not. With no session it goes nowhere; any other loss goes to the listeners.
    public func postEvent(_ name: String, payload: JSONValue? = nil) {
        submit(.post(name: name, payload: .success(payload)))
    }

    public func postEvent(_ name: String, payload: some Encodable) {
        guard Self.isLive else { return }
        submit(.post(name: name, payload: Result { try JSONValue(encoding: payload) }))
    }

    private func addTool(_ tool: ToolDescriptor, handler: @escaping ToolHandler) throws -> Registration {
        let json = try tool.validated()
        return register({ .addTool($0, tool, json: json, handler) }, undo: { .removeTool($0, name: tool.name) })
    }

    private func register(_ add: (UUID) -> Command, undo: @escaping @Sendable (UUID) -> Command) -> Registration {
        let id = UUID()
        submit(add(id))
        return Registration { [weak self] in self?.submit(undo(id)) }
    }
}
