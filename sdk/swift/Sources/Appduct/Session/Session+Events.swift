#if APPDUCT_LIVE
import Foundation

/// Posting.
extension Session {
    func post(_ name: String, _ payload: Result<JSONValue?, any Error>, at time: TimeInterval) {
        func drop(because cause: String) { report(.eventDropped, "Event \(name.quoted) was not sent. \(cause)") }

        unprocessedEvents.add(-1)
        if case let refused = unprocessedEvents.takeRefusals(), refused > 0 {
            report(.eventDropped, "Events were posted faster than they can be sent. Dropped: \(refused).")
        }
        guard name.hasLength(in: Limits.text) else { return drop(because: "A name is 1 to 4096 UTF-16 units long.") }
        guard let pairing else { return }
        guard connection?.unsentBytes.admits() != false else {
            return drop(because: "\(Limits.unsentBytes >> 20) MiB are already waiting for the socket.")
        }
        do {
            let milliseconds = JSONValue.number(JSONNumber(Int64((time * 1000).rounded())))
            let frame = try Frame(
                "event", session: pairing.link.sessionId,
                ["name": .string(name), "ts": milliseconds, "payload": try payload.get()])
            if ack != nil {
                send { _ in [frame] }
            } else if queuedEvents.count < Limits.queuedEvents {
                queuedEvents.append(frame)
            } else {
                drop(because: "\(Limits.queuedEvents) events are already waiting for the daemon.")
            }
        } catch {
            drop(because: ToolFailure.message(of: error))
        }
    }
}
#endif
