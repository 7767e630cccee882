import Foundation

/// How the app introduces itself. The daemon makes the session's alias from `model`.
public struct Device: Sendable {
    public var manufacturer: String?
    public var model: String?
    public var os: String?

    public init(manufacturer: String? = nil, model: String? = nil, os: String? = nil) {
        self.manufacturer = manufacturer
        self.model = model
        self.os = os
    }

    /// The simulator's name, else the app's own.
    public static var current: Device {
        let process = ProcessInfo.processInfo
        return Device(
            model: process.environment["SIMULATOR_DEVICE_NAME"] ?? process.processName,
            os: process.operatingSystemVersionString)
    }
}
