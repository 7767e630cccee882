package appduct.live

/** One registration. Entries are compared by identity, so a disposer cannot remove a later one that looks the same. */
internal open class Entry(val name: String, val descriptor: Json)

/** The tools or the events that the app has registered, in order. [kind] is `tool` or `event`. */
internal class Registry<E : Entry>(private val kind: String) {
    private val entries = LinkedHashMap<String, E>()
    private var mirror: Connection? = null

    operator fun get(name: String): E? = entries[name]

    fun add(entry: E) {
        entries[entry.name] = entry
        sendUpsert(entry)
    }

    fun remove(entry: E) {
        if (entries[entry.name] !== entry) return
        entries.remove(entry.name)
        mirror?.send("${kind}_registry_delta", "operation" to "remove", "name" to entry.name)
    }

    /** Sends all entries to [connection] now, and each change from now on. Null stops that. */
    fun mirrorTo(connection: Connection?) {
        mirror = connection
        if (connection == null) return
        fun snapshot(part: List<E>) = connection.frames.build("${kind}_registry_snapshot", "${kind}s" to part.map { it.descriptor })

        var room = MAX_FRAME_BYTES - snapshot(emptyList()).bytes
        val fitting = entries.values.takeWhile {
            room -= it.descriptor.bytes + ",".length
            room >= 0
        }
        connection.send(snapshot(fitting))
        entries.values.drop(fitting.size).forEach(::sendUpsert)
    }

    private fun sendUpsert(entry: E) {
        mirror?.send("${kind}_registry_delta", "operation" to "upsert", kind to entry.descriptor)
    }
}
