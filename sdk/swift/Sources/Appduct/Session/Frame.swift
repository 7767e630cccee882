#if APPDUCT_LIVE
/// A message for the daemon, known to be JSON and within the size limit.
struct Frame {
    let text: String

    /// Fields without a value are left out.
    init(_ type: String, session: String, _ fields: KeyValuePairs<String, JSONValue?>) throws {
        let envelope: [(key: String, value: JSONValue)] = [("type", .string(type)), ("session_id", .string(session))]
        text = try JSONValue.object(JSONObject(envelope + JSONObject(present: fields).members)).serialized()
        guard text.utf8.count <= Limits.frameBytes else {
            throw AppductError(
                .frameTooLarge, "The frame takes \(text.utf8.count) bytes, over the limit of \(Limits.frameBytes).")
        }
    }
}

/// The daemon's answer to a claim or a resume.
struct Ack {
    let alias: String
    let resumeToken: String
    let keepaliveInterval: Double
    let grace: Double
    let takesEventRegistry: Bool

    init?(_ frame: JSONValue) {
        guard frame["type"] == "session_ack", frame["status"] == "ok",
            let token = frame["resume_token"]?.string, token.hasLength(in: Limits.id)
        else { return nil }
        resumeToken = token
        alias = frame["alias"]?.string ?? ""
        keepaliveInterval = min(max(frame["keepalive_interval_s"]?.double ?? 15, 1), 3600)
        grace = frame["grace_s"]?.double ?? 600
        takesEventRegistry = frame["event_registry"] == true
    }
}
#endif
