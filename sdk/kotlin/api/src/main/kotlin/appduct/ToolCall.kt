package appduct

import org.json.JSONObject

/**
 * Runs one call, on `Dispatchers.IO`, and returns its result: null, `Unit`, a string, number or boolean, or a map,
 * collection, array, `JSONObject` or `JSONArray` of those. A deadline, a cancel or a lost socket cancels the coroutine.
 */
public typealias ToolHandler = suspend ToolCall.(args: JSONObject) -> Any?

/** The call that a handler is running. */
public interface ToolCall {
    /** Tells the caller how far the call has got. It does nothing once the call is over. */
    public fun reportProgress(progress: Double? = null, message: String? = null)
}
