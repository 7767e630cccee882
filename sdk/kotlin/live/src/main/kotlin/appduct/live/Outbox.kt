package appduct.live

private const val BURST_BYTES = 32L shl 20

/** Roughly what an item costs in memory beside its text. */
private const val ITEM_OVERHEAD_BYTES = 256L

/** Consecutive items, numbered from [first]. */
internal class Batch(val first: Long, val items: List<Json>)

/**
 * Numbers the items of one stream from 1, and keeps the latest, so that they can be sent again. Any thread may use it.
 * With a [leader], each item is sent with `after`: the number of the leader's item that it followed.
 */
internal class Outbox(private val keptItems: Int, private val keptBytes: Long, private val leader: Outbox? = null) {
    private val sent = Items()
    private val waiting = Items()
    private var highestSent = 0L
    private val fences = ArrayDeque<Long>()

    /** The highest number so far. */
    @Volatile var posted = 0L
        private set

    /** How many items were ever added. Unlike [posted], a new run does not lower it. */
    @Volatile var position = 0L
        private set

    /** Whether far more may wait than is kept once sent, which is worth the memory only when a reader is expected. */
    @Volatile var holdsBursts = false

    /** The highest number that may be sent now. */
    val sendable: Long @Synchronized get() = fences.firstOrNull() ?: posted

    /** Holds back what is added from now on, until a matching [liftFence]. */
    @Synchronized
    fun addFence() = fences.addLast(posted)

    @Synchronized
    fun liftFence() {
        fences.removeFirst()
    }

    /** [after] is a [position] of the leader. Gives how many waiting items were pushed out. */
    @Synchronized
    fun add(item: Json, after: Long = 0): Int {
        position++
        waiting.addLast(Numbered(++posted, item, after))
        return waiting.trimWhile { if (holdsBursts) bytes + size * ITEM_OVERHEAD_BYTES > BURST_BYTES else isOverfull }
    }

    @Synchronized
    fun hasWaiting(upTo: Long): Boolean = waiting.size > 0 && waiting.first.number <= upTo

    /** The number of the leader's item that the next to be sent followed. */
    @Synchronized
    fun nextAfter(): Long? = if (hasWaiting(upTo = sendable)) leader?.numberAt(waiting.first.after) else null

    /** Counts the oldest waiting items as sent: one, and then as many as fit in [maxBytes] with commas between them. */
    @Synchronized
    fun take(maxBytes: Int, upTo: Long = sendable): Batch {
        val first = waiting.first.number
        val items = ArrayList<Json>()
        var room = maxBytes
        do {
            val item = asSent(waiting.first)
            if (item.bytes > room && items.isNotEmpty()) break
            items += item
            room -= item.bytes + ",".length
            markFirstSent()
        } while (hasWaiting(upTo) && waiting.first.number == first + items.size)
        return Batch(first, items)
    }

    /** Makes all that is kept above [received] wait to be sent. Null means that nothing is to be sent twice. */
    @Synchronized
    fun continueAfter(received: Long?) {
        val done = received ?: highestSent
        while (sent.size > 0 && sent.last.number > done) waiting.addFirst(sent.removeLast())
        while (hasWaiting(upTo = done)) markFirstSent()
    }

    /** Keeps only what was never sent. Each number goes down by the highest that was sent, so a gap stays a gap. */
    @Synchronized
    fun renumber() {
        continueAfter(null)
        sent.trimWhile { true }
        repeat(waiting.size) { waiting.addLast(waiting.removeFirst().run { Numbered(number - highestSent, item, after) }) }
        for (index in fences.indices) fences[index] -= highestSent
        posted -= highestSent
        highestSent = 0
    }

    /** It is 0 for a position from before this run. */
    @Synchronized
    private fun numberAt(earlier: Long) = maxOf(earlier - (position - posted), 0)

    private fun asSent(entry: Numbered) = leader?.let { entry.item + encodeJson(mapOf("after" to it.numberAt(entry.after))) } ?: entry.item

    private fun markFirstSent() {
        sent.addLast(waiting.removeFirst())
        highestSent = maxOf(highestSent, sent.last.number)
        sent.trimWhile { isOverfull }
    }

    private class Numbered(val number: Long, val item: Json, val after: Long)

    /** A queue that knows its weight. */
    private inner class Items {
        private val queue = ArrayDeque<Numbered>()
        var bytes = 0L
            private set

        val size get() = queue.size
        val first get() = queue.first()
        val last get() = queue.last()
        val isOverfull get() = size > keptItems || bytes - first.item.bytes >= keptBytes

        fun addFirst(entry: Numbered) = queue.addFirst(entry).also { bytes += entry.item.bytes }

        fun addLast(entry: Numbered) = queue.addLast(entry).also { bytes += entry.item.bytes }

        fun removeFirst() = queue.removeFirst().also { bytes -= it.item.bytes }

        fun removeLast() = queue.removeLast().also { bytes -= it.item.bytes }

        /** @return how many of the oldest were removed. */
        inline fun trimWhile(isTooMuch: Items.() -> Boolean): Int {
            val before = size
            while (size > 0 && isTooMuch()) removeFirst()
            return before - size
        }
    }
}
