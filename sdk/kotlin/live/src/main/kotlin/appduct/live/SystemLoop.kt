package appduct.live

import java.io.Closeable
import java.util.concurrent.ScheduledThreadPoolExecutor
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicBoolean

/** What `appduct doctor` looks for. It names the SDK's threads, so a shrinker cannot drop it from a live build. */
private const val LIVE_MARKER = "appduct-kotlin-live-core"

internal fun sdkThread(task: Runnable): Thread = Thread(task, LIVE_MARKER).apply { isDaemon = true }

/** Its thread ends by itself once there is nothing left to run, so there is nothing to shut down. */
internal class SystemLoop : Loop {
    private val executor = ScheduledThreadPoolExecutor(1, ::sdkThread).apply {
        removeOnCancelPolicy = true
        setKeepAliveTime(5, TimeUnit.SECONDS)
        allowCoreThreadTimeOut(true)
    }

    override fun nowMs() = System.currentTimeMillis()

    override fun after(delayMs: Long, task: () -> Unit): Closeable {
        val scheduled = executor.schedule({ contained(task) }, delayMs, TimeUnit.MILLISECONDS)
        return Closeable { scheduled.cancel(false) }
    }
}

/** Runs [task] as the process exits, unless the result is closed first. The runtime refuses both once it is exiting. */
internal fun addExitHook(task: () -> Unit): Closeable {
    val hook = sdkThread(task)
    runCatching { Runtime.getRuntime().addShutdownHook(hook) }
    return Closeable { runCatching { Runtime.getRuntime().removeShutdownHook(hook) } }
}

/** Tells [report] of each uncaught exception, until the result is closed. The exception then goes where it went before. */
internal fun addUncaughtHandler(report: (Thread, Throwable) -> Unit): Closeable {
    val earlier = Thread.getDefaultUncaughtExceptionHandler()
    val isOpen = AtomicBoolean(true)
    val handler = Thread.UncaughtExceptionHandler { thread, thrown ->
        // Thread.stop throws this, and the runtime takes it for no failure.
        val isStop = thrown.javaClass.name == "java.lang.ThreadDeath"
        if (isOpen.get() && !isStop) contained { report(thread, thrown) }
        if (earlier != null) return@UncaughtExceptionHandler earlier.uncaughtException(thread, thrown)
        if (isStop) return@UncaughtExceptionHandler
        // What the runtime prints when there is no handler.
        System.err.print("Exception in thread \"${thread.name}\" ")
        thrown.printStackTrace()
    }
    Thread.setDefaultUncaughtExceptionHandler(handler)
    return Closeable {
        isOpen.set(false)
        if (Thread.getDefaultUncaughtExceptionHandler() === handler) Thread.setDefaultUncaughtExceptionHandler(earlier)
    }
}

/** Runs [task], and prints whatever it throws: a debugging aid must not bring its host down. */
internal fun contained(task: () -> Unit) {
    runCatching(task).onFailure { it.printStackTrace() }
}
