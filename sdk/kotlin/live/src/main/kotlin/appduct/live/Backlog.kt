package appduct.live

import java.util.concurrent.atomic.AtomicLong

private const val MAX_BACKLOG_BYTES = 32L shl 20

/** Roughly what an item costs in memory beside its text. */
private const val ITEM_OVERHEAD_BYTES = 256L

/** Weighs what waits between two threads, so that a flood is refused before it exhausts the app's memory. */
internal class Backlog {
    private val bytes = AtomicLong()

    val isFull: Boolean get() = bytes.get() > MAX_BACKLOG_BYTES

    /** Counts [size] bytes as waiting until the returned form of [task] has been run. */
    fun hold(size: Int, task: () -> Unit): () -> Unit {
        val weight = size + ITEM_OVERHEAD_BYTES
        bytes.addAndGet(weight)
        return {
            bytes.addAndGet(-weight)
            task()
        }
    }
}
