import Appduct
import Foundation

/// A transport for Linux, where `URLSession` can neither open a WebSocket nor pin a key. The program runs under
/// `bridge.py`, which holds the real sockets and exchanges JSON lines with it over standard input and output.
public final class BridgeTransport: Transport, @unchecked Sendable {
    public static let shared = BridgeTransport()

    /// Guards `reporters` and orders the writes.
    private let queue = DispatchQueue(label: "bridge")
    private var reporters: [String: @Sendable (SocketEvent) -> Void] = [:]

    private init() {
        Thread.detachNewThread { [self] in
            // Not readLine: it holds the lock of stdin while it waits, and exit would wait for that lock.
            var pending: [UInt8] = []
            while case let chunk = FileHandle.standardInput.availableData, !chunk.isEmpty {
                let lines = (pending + chunk).split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
                for line in lines.dropLast() { queue.sync { deliver(String(decoding: line, as: UTF8.self)) } }
                pending = Array(lines.last ?? [])
            }
            exit(EXIT_SUCCESS)
        }
    }

    public func open(_ url: URL, report: @escaping @Sendable (SocketEvent) -> Void) -> any Socket {
        let socket = BridgeSocket(id: UUID().uuidString, queue: queue)
        queue.async { [self] in reporters[socket.id] = report }
        socket.request("open", .string(url.absoluteString))
        return socket
    }

    private func deliver(_ line: String) {
        guard let message = try? JSONValue(parsing: line), let id = message["socket"]?.string else { return }
        let text = message["text"]?.string ?? ""
        switch message["event"]?.string {
        case "presented": reporters[id]?(.presented(pin: text))
        case "opened": reporters[id]?(.opened)
        case "text": reporters[id]?(.text(text))
        case "pong": reporters[id]?(.pong)
        default: reporters.removeValue(forKey: id)?(.closed(code: message["code"]?.int ?? 1006, reason: text))
        }
    }
}

private struct BridgeSocket: Socket, Sendable {
    let id: String
    let queue: DispatchQueue

    func send(_ text: String, done: @escaping @Sendable () -> Void) {
        request("send", .string(text))
        queue.async(execute: done)
    }

    func ping() { request("ping", .null) }
    func close(code: Int, reason: String) { request("close", [JSONValue(code), .string(reason)]) }

    func request(_ action: String, _ argument: JSONValue) {
        let message: JSONValue = ["socket": .string(id), "action": .string(action), "argument": argument]
        queue.async {
            do {
                try FileHandle.standardOutput.write(contentsOf: Data((message.serialized() + "\n").utf8))
            } catch {
                exit(EXIT_FAILURE)
            }
        }
    }
}

/// Writes a line to standard error, since standard output belongs to the bridge.
public func printLine(_ text: String) { FileHandle.standardError.write(Data((text + "\n").utf8)) }
