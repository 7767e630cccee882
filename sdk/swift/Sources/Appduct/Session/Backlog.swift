#if APPDUCT_LIVE
import Foundation

/// An amount of work that was handed over and is not yet done. Posting never blocks, so an app that outruns the
/// socket loses events, and is told, in place of running out of memory.
final class Backlog: @unchecked Sendable {
    private let lock = NSLock()
    private let limit: Int
    private var amount = 0
    private var refusals = 0

    init(limit: Int) { self.limit = limit }

    func add(_ change: Int) { lock.withLock { amount += change } }

    /// Whether there is room for more. Each no is counted.
    func admits() -> Bool {
        lock.withLock {
            if amount >= limit { refusals += 1 }
            return amount < limit
        }
    }

    func takeRefusals() -> Int {
        lock.withLock {
            defer { refusals = 0 }
            return refusals
        }
    }
}
#endif
