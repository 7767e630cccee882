import Foundation

/// What the app asks of its session. A build that is not live discards it.
enum Command: Sendable {
    case openLink(String)
    case disconnect
    case setBackgrounded(Bool)
    case addTool(UUID, ToolDescriptor, json: JSONValue, ToolHandler)
    case removeTool(UUID, name: String)
    case addEvent(UUID, name: String, json: JSONValue)
    case removeEvent(UUID, name: String)
    case post(name: String, payload: Result<JSONValue?, any Error>)
    case addListener(UUID, @Sendable (Update) -> Void)
    case removeListener(UUID)
}
