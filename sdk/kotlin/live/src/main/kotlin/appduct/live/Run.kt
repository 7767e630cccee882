package appduct.live

import java.util.UUID

/** Nobody can predict it: a random UUID comes from `SecureRandom`. */
internal fun randomId(): String = UUID.randomUUID().toString()

/** This launch of the app, as one session knows it. */
internal class Run {
    val events = Outbox(keptItems = 4096, keptBytes = 4L shl 20)
    val logs = Outbox(keptItems = 1000, keptBytes = 1L shl 20, leader = events)
    val streams = listOf(events, logs)

    /** Whether an ack has tied this run to a session. */
    var isContinued = false

    var id = randomId()
        private set

    /** Becomes a new run, if a session has had this one. */
    fun leaveSession() {
        if (!isContinued) return
        isContinued = false
        id = randomId()
        streams.forEach(Outbox::renumber)
    }
}
