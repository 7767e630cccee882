#if APPDUCT_LIVE
import Foundation

/// The run's logs: an outbox of their own, in front of which repeats are counted. Any thread may use it.
final class Logbook: @unchecked Sendable {
    struct Line {
        /// The members that a repeat shares.
        let content: String
        let milliseconds: Int64
        /// How many identical entries it stands for.
        let count: Int
        /// The position of the event that it followed.
        let after: Int

        func members(count: Int) -> String {
            #"\#(content),"ts":\#(milliseconds)"# + (count > 1 ? #","count":\#(count)"# : "")
        }
    }

    private static let capacity = Outbox.Capacity(entries: 1000, bytes: 1 << 20)

    let outbox: Outbox
    private let lock = NSLock()
    private var latest: Line?
    /// How often `latest` has come again since it was last numbered.
    private var repeats = 0
    private var hasTimer = false

    init(events: Outbox) { outbox = Outbox(sent: Self.capacity, waiting: Self.capacity, leader: events) }

    /// - Returns: Whether to wake the session, and whether to start the timer that ends with `timerFired`.
    func add(_ line: Line) -> (wakes: Bool, startsTimer: Bool) {
        lock.withLock {
            defer { latest = line }
            guard let latest, line.after == latest.after, line.content.utf8.elementsEqual(latest.content.utf8) else {
                let woke = numberRepeats()
                return (outbox.append(line.members(count: line.count), after: line.after) || woke, false)
            }
            repeats += line.count
            defer { hasTimer = true }
            return (false, !hasTimer)
        }
    }

    /// Numbers the repeats so far, so that none is counted across this moment.
    func settle() { lock.withLock { _ = numberRepeats() } }

    func timerFired() {
        lock.withLock { hasTimer = false }
        settle()
    }

    private func numberRepeats() -> Bool {
        guard let latest, repeats > 0 else { return false }
        defer { repeats = 0 }
        return outbox.append(latest.members(count: repeats), after: latest.after)
    }
}
#endif
