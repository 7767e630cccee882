package appduct.live

import appduct.EventDescriptor
import appduct.ToolDescriptor

private const val NAME = "[a-zA-Z0-9_-]{1,64}"
private val toolName = Regex(NAME)
private val groupName = Regex("$NAME(/$NAME)?")

/** Leaves room for the rest of an upsert, whatever the session's id. */
private const val MAX_DESCRIPTOR_BYTES = MAX_FRAME_BYTES - 2048

internal fun ToolDescriptor.encode(): Json = encodeDescriptor("tool", name, description) {
    require(toolName.matches(name)) { "its name must be 1 to 64 of a-z, A-Z, 0-9, _ and -" }
    require(group?.let(groupName::matches) != false) { "its group must be one or two names joined by /" }
    require(timeout?.let { it.isFinite() && it.inWholeMilliseconds > 0 } != false) { "its timeout must be finite and at least 1 ms" }
    presentFields(
        "input_schema" to inputSchema,
        "output_schema" to outputSchema,
        "annotations" to annotations?.run {
            presentFields("readOnlyHint" to readOnlyHint, "destructiveHint" to destructiveHint, "idempotentHint" to idempotentHint)
        },
        "timeout_ms" to timeout?.inWholeMilliseconds,
        "group" to group,
    )
}

internal fun EventDescriptor.encode(): Json = encodeDescriptor("event", name, description) {
    requireText("name", name)
    presentFields("payload_schema" to payloadSchema)
}

private fun encodeDescriptor(kind: String, name: String, description: String, checkedFields: () -> Map<String, Any?>): Json = try {
    requireText("description", description)
    encodeJson(mapOf("name" to name, "description" to description) + checkedFields(), MAX_DESCRIPTOR_BYTES)
} catch (invalid: IllegalArgumentException) {
    throw IllegalArgumentException("Invalid $kind ${quoted(name)}: ${invalid.message}", invalid)
}
