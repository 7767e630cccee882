package appduct.live

import org.json.JSONObject

internal const val PROTOCOL_VERSION = 2
internal const val MAX_ID_LENGTH = 128
internal const val MAX_TEXT_LENGTH = 4096
internal const val MAX_DEVICE_FIELD_LENGTH = 256

/** Builds the frames of one session. */
internal class Frames(private val sessionId: String) {
    /** @throws IllegalArgumentException if the frame would pass [MAX_FRAME_BYTES]. */
    fun build(type: String, vararg fields: Pair<String, Any?>): Json =
        encodeJson(presentFields("type" to type, "session_id" to sessionId, *fields))
}

/** What a `session_ack` grants. */
internal class Ack(val alias: String, val resumeToken: String, val keepaliveMs: Long, val graceMs: Long, val eventRegistry: Boolean) {
    companion object {
        const val DEFAULT_KEEPALIVE_MS = 15_000L
        private const val DEFAULT_GRACE_MS = 600_000L

        fun from(frame: JSONObject): Ack? {
            if (frame.opt("status") != "ok") return null
            return Ack(
                alias = frame.stringOrNull("alias").orEmpty(),
                resumeToken = frame.idOrNull("resume_token") ?: return null,
                keepaliveMs = frame.secondsAsMs("keepalive_interval_s") ?: DEFAULT_KEEPALIVE_MS,
                graceMs = frame.secondsAsMs("grace_s") ?: DEFAULT_GRACE_MS,
                eventRegistry = frame.opt("event_registry") == true,
            )
        }

        private fun JSONObject.secondsAsMs(key: String): Long? =
            (opt(key) as? Number)?.let { (it.toDouble() * 1000).toLong() }?.takeIf { it >= 0 }
    }
}

internal fun JSONObject.idOrNull(key: String): String? = stringOrNull(key)?.takeIf { it.length in 1..MAX_ID_LENGTH }

internal fun requireText(field: String, text: String) =
    require(text.length in 1..MAX_TEXT_LENGTH) { "its $field must be 1 to $MAX_TEXT_LENGTH characters, not ${text.length}" }

/** At most [length] UTF-16 units, never ending in half a character. */
internal fun String.cutTo(length: Int): String = take(if (hasSurrogatePairAt(length - 1)) length - 1 else length)

/** Outside text as it appears in a message: short, quoted and escaped. */
internal fun quoted(text: String): String = encodeJson(text.cutTo(200)).text

/** Says what went wrong, even if the app's exception has no message or a getter that throws. */
internal fun Throwable.describe(): String = runCatching { message }.getOrNull().orEmpty().ifEmpty { javaClass.name }
