package appduct.live

import appduct.LogLevel
import kotlin.time.TimeSource
import okhttp3.Interceptor
import okhttp3.Request
import okhttp3.Response

/** Logs each of the app's requests once its response has begun. It reads no header and no request body. */
internal class RequestLogger(private val logs: LogIntake) : Interceptor {
    override fun intercept(chain: Interceptor.Chain): Response {
        val request = chain.request()
        val start = TimeSource.Monotonic.markNow()
        val outcome = runCatching { chain.proceed(request) }
        val ms = start.elapsedNow().inWholeMilliseconds
        var watched: Response? = null
        contained {
            outcome.fold({ watched = logResponse(request, it, ms) }, { logs.add(failed(request, it, ms, isAbandoned(chain))) })
        }
        return watched ?: outcome.getOrThrow()
    }

    /** To read a failure's body here would hold the response back from the app, so it is seen as the app reads it. */
    private fun logResponse(request: Request, response: Response, ms: Long): Response {
        val (body, isFailure) = response.body to (response.code >= 400)
        val bytes = body?.contentLength()?.takeIf { it >= 0 }
        fun withText(text: String?): Log {
            val details = LoggedRequest(request.method, "${request.url}", response.code, ms, bytes, text)
            return entry(request, if (isFailure) LogLevel.ERROR else LogLevel.INFO, "${response.code} ($ms ms)", details)
        }
        val isText = response.header("Content-Encoding") == null && body?.contentType()?.subtype != "event-stream"
        if (body == null || !isFailure || !isText || bytes == 0L) return response.also { logs.add(withText(null)) }
        val improve = logs.addUnlessImproved(withText(null))
        return response.newBuilder().body(WatchedBody(body) { improve(withText(it)) }).build()
    }

    private fun failed(request: Request, thrown: Throwable, ms: Long, isAbandoned: Boolean): Log {
        val details = LoggedRequest(request.method, "${request.url}", status = null, ms)
        if (isAbandoned) return entry(request, LogLevel.INFO, "cancelled ($ms ms)", details)
        return entry(request, LogLevel.ERROR, "failed ($ms ms): ${thrown.summary()}", details)
    }

    private fun entry(request: Request, level: LogLevel, outcome: String, details: LoggedRequest) =
        Log("request", level, "${request.method} ${request.url.encodedPath} $outcome", request = details)

    /** OkHttp also cancels a call whose own timeout passes, so one that has a timeout cannot be told from a failure. */
    private fun isAbandoned(chain: Interceptor.Chain) = chain.call().run { isCanceled() && timeout().timeoutNanos() == 0L }
}
