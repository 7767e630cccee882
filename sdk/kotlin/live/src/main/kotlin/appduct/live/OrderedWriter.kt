package appduct.live

/**
 * Writes a run's events and logs to an acked connection as fast as the daemon reads them, and each answer behind those
 * that came before it. It goes on from what [ack] says that the daemon has.
 */
internal class OrderedWriter(private val connection: Connection, run: Run, private val ack: Ack) {
    /** [behind] has a number for each of [streams]. */
    private class Answer(val frame: Json, val behind: List<Long>)

    private val events = run.events.apply { continueAfter(ack.eventsReceived) }
    private val logs = ack.logsReceived?.let { run.logs.apply { continueAfter(it) } }
    private val streams = listOfNotNull(events, logs)
    private val answers = ArrayDeque<Answer>()

    fun answer(frame: Json) {
        answers.addLast(Answer(frame, behind = streams.map { it.posted }))
        write()
    }

    /** Writes what the socket has room for. */
    fun write() = writeWhile { !connection.isCongested }

    /** Hands the socket everything, ahead of a close. */
    fun writeAll() = writeWhile { true }

    private fun writeWhile(hasRoom: () -> Boolean) {
        // Later items get a turn of their own, so that a flood cannot keep the loop from its other work.
        val last = streams.map { it.sendable }
        while (true) {
            while (answers.isNotEmpty() && firstWaiting(answers.first().behind) == null) connection.send(answers.removeFirst().frame)
            // What an answer waits for goes first, so that a flood on one stream cannot hold it back for ever.
            val next = answers.firstOrNull()?.let { firstWaiting(it.behind.zip(last, ::minOf)) } ?: firstWaiting(last)
            if (next == null || !hasRoom()) return
            if (next === events) writeEventsOrEarlierLogs() else writeLogs()
        }
    }

    private fun firstWaiting(upTo: List<Long>): Outbox? = streams.zip(upTo).firstOrNull { (stream, last) -> stream.hasWaiting(last) }?.first

    /** No event overtakes a log that came before it, since a reader that had passed the event would see them out of order. */
    private fun writeEventsOrEarlierLogs() {
        val last = minOf(events.sendable, logs?.nextAfter() ?: Long.MAX_VALUE)
        when {
            !events.hasWaiting(upTo = last) -> writeLogs()
            ack.eventsReceived == null -> connection.send(connection.frames.build("event") + events.take(maxBytes = 0).items.single())
            else -> send("event", events.take(MAX_ITEM_BYTES, upTo = last))
        }
    }

    private fun writeLogs() {
        if (logs != null && logs.hasWaiting(upTo = logs.sendable)) send("log", logs.take(MAX_ITEM_BYTES))
    }

    private fun send(kind: String, batch: Batch) = connection.send("${kind}_batch", "first" to batch.first, "${kind}s" to batch.items)
}
