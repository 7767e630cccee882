/// Undoes one registration. Dropping this value leaves the registration in place.
public struct Registration: Sendable {
    let undo: @Sendable () -> Void

    /// Removes what was registered, but never a later registration with the same name. Safe to repeat.
    public func remove() { undo() }
}

public typealias ToolRegistration = Registration
public typealias EventRegistration = Registration
