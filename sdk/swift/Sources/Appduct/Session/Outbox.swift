#if APPDUCT_LIVE
import Foundation

/// A numbered stream of entries on their way to the daemon. It keeps those that wait, and the latest that were sent,
/// for a daemon that lost them. Any thread may append; the session does the rest.
///
/// An entry's *position* counts from the client's start and never changes. Its *number*, which the daemon sees, counts
/// from the run's start.
///
/// With a *leader*, an entry is sent with `after`, the number of the leader's entry that it followed, once that is
/// released.
final class Outbox: @unchecked Sendable {
    /// How much is kept, by whichever measure is reached first.
    struct Capacity {
        let entries: Int
        let bytes: Int
    }

    private struct Entry {
        var text: String
        /// A position of the leader.
        let after: Int
    }

    private let lock = NSLock()
    private let leader: Outbox?
    private let sentCapacity: Capacity
    private let waitingCapacity: Capacity

    /// The last is at `total`. Evicted ones are blanked, and cut off only now and then.
    private var entries: [Entry] = []
    private var sentBytes = 0
    private var waitingBytes = 0
    private var lostUnsent = 0
    private var isAnnounced = false

    // Each of these is the position of the last entry of its kind.
    private var total = 0
    private var evicted = 0
    /// Entries after this one wait to be written. A replay moves it back.
    private var cursor = 0
    private var everSent = 0
    private var released = 0
    private var beforeRun = 0

    init(sent: Capacity, waiting: Capacity, leader: Outbox? = nil) {
        self.leader = leader
        sentCapacity = sent
        waitingCapacity = waiting
    }

    /// The latest entry's position.
    var position: Int { lock.withLock { total } }
    /// The run's highest number.
    var posted: Int { lock.withLock { total - beforeRun } }

    /// Whether there is nothing to take.
    var isDrained: Bool { lock.withLock { !canTake } }

    /// The leader's position that the next entry to be taken followed.
    var nextAfter: Int? { lock.withLock { canTake ? entries[index(after: cursor)].after : nil } }

    /// Whether nothing up to `position` still waits.
    func isWritten(through position: Int) -> Bool { lock.withLock { cursor >= position } }

    /// - Returns: Whether to wake the session, which is so for the first entry since `takeAnnouncement`.
    func append(_ entry: String, after: Int = 0) -> Bool {
        lock.withLock {
            entries.append(Entry(text: entry, after: after))
            total += 1
            waitingBytes += entry.utf8.count
            while isOver(waitingCapacity, after: cursor, through: total, bytes: waitingBytes) {
                advanceCursor()
                if cursor > everSent { lostUnsent += 1 }
                while evicted < cursor { evictOldest() }
            }
            defer { isAnnounced = true }
            return !isAnnounced
        }
    }

    /// The latest position, and how many entries were evicted unsent since this was last asked.
    func takeAnnouncement() -> (position: Int, lost: Int) {
        lock.withLock {
            defer { (isAnnounced, lostUnsent) = (false, 0) }
            return (total, lostUnsent)
        }
    }

    /// Lets entries up to `position` be taken. Later ones wait for what the app asked for before it posted them.
    func release(through position: Int) { lock.withLock { released = max(released, position) } }

    /// The next released entries that fit in `bytes`, with three more for each, and the number of the first.
    /// It takes at least one, so a limit of 0 takes them singly.
    func take(upTo bytes: Int, through last: Int = .max) -> (first: Int, entries: [String])? {
        lock.withLock {
            guard canTake, cursor < last else { return nil }
            let first = cursor + 1 - beforeRun
            var (taken, room) = ([String](), bytes)
            while canTake, cursor < last {
                let entry = asSent(entries[index(after: cursor)])
                room -= entry.utf8.count + 3
                guard room >= 0 || taken.isEmpty else { break }
                taken.append(entry)
                advanceCursor()
            }
            everSent = max(everSent, cursor)
            while isOver(sentCapacity, after: evicted, through: cursor, bytes: sentBytes) { evictOldest() }
            return (first, taken)
        }
    }

    /// Goes on from the entry after the number `received`. With none, goes on from the first that was never sent.
    func resume(after received: Int?) {
        lock.withLock {
            let taken = received.map { beforeRun + min($0, total - beforeRun) } ?? everSent
            everSent = max(everSent, taken)
            moveCursor(to: taken)
        }
    }

    /// Forgets what was sent, and numbers the rest from there. Entries that were lost unsent still leave their gap.
    func startRun() {
        lock.withLock {
            beforeRun = everSent
            moveCursor(to: everSent)
            while evicted < cursor { evictOldest() }
        }
    }

    private var canTake: Bool {
        cursor < released && leader?.isReleased(through: entries[index(after: cursor)].after) != false
    }

    private func isReleased(through position: Int) -> Bool { lock.withLock { released >= position } }

    private func asSent(_ entry: Entry) -> String {
        guard let after = leader?.number(at: entry.after) else { return entry.text }
        return #"\#(entry.text),"after":\#(after)"#
    }

    private func number(at position: Int) -> Int { lock.withLock { max(position - beforeRun, 0) } }

    private func index(after position: Int) -> Int { entries.count - (total - position) }

    /// Whether these entries would still fill `capacity` without their oldest.
    private func isOver(_ capacity: Capacity, after start: Int, through end: Int, bytes: Int) -> Bool {
        end > start && (end - start > capacity.entries || bytes - size(after: start) >= capacity.bytes)
    }

    private func size(after position: Int) -> Int { entries[index(after: position)].text.utf8.count }

    private func advanceCursor() {
        let size = size(after: cursor)
        waitingBytes -= size
        sentBytes += size
        cursor += 1
    }

    private func moveCursor(to position: Int) {
        (cursor, waitingBytes, sentBytes) = (evicted, waitingBytes + sentBytes, 0)
        while cursor < position { advanceCursor() }
    }

    private func evictOldest() {
        let oldest = index(after: evicted)
        sentBytes -= size(after: evicted)
        entries[oldest].text = ""
        evicted += 1
        if oldest > entries.count / 2 { entries.removeFirst(oldest + 1) }
    }
}
#endif
