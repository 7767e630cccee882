import Appduct
import BridgeTransport
import Foundation

/// The app that the end-to-end tests drive through its tools. Arguments: a link, then the app's own pins.
@main
struct TestApp {
    static func main() async throws {
        let appduct = AppductClient(pins: Array(CommandLine.arguments.dropFirst(2)), transport: BridgeTransport.shared)
        func tool(_ name: String) -> ToolDescriptor { ToolDescriptor(name: name, description: "For tests.") }

        try appduct.registerEvent(
            EventDescriptor(name: "kept", description: "Stays.", payloadSchema: ["type": "object"]))
        let disposable = try appduct.registerEvent(EventDescriptor(name: "disposable", description: "Goes."))

        try appduct.registerTool(tool("echo")) { $0.arguments }
        try appduct.registerTool(tool("dispose")) { _ in disposable.remove() }
        try appduct.registerTool(tool("post")) { appduct.postEvent("kept", payload: $0.arguments) }
        try appduct.registerTool(tool("hang")) { call in
            call.reportProgress(0.25, message: "Hanging")
            try? await Task.sleep(nanoseconds: 600_000_000_000)
            appduct.postEvent("woke", payload: Task.isCancelled)
        }
        try appduct.registerTool(tool("leave_and_return")) { _ in
            appduct.didEnterBackground()
            try appduct.registerEvent(EventDescriptor(name: "declared_away", description: "Made in the background."))
            appduct.postEvent("posted_away")
            appduct.willEnterForeground()
        }

        let updates = appduct.updates()
        appduct.handleUrl(CommandLine.arguments[1])
        printLine("live: \(AppductClient.isLive)")
        for await update in updates {
            if case .error(let error) = update { printLine("error: \(error.kind)") } else { printLine("\(update)") }
        }
    }
}
