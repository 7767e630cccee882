package appduct.live

import appduct.Appduct
import appduct.AppductOptions
import appduct.SessionState
import java.io.File
import java.util.concurrent.TimeUnit
import kotlin.concurrent.thread
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertTrue
import org.junit.After
import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder

/** An ordinary program, which fails once its input ends. It takes a link, a file for its state, and whether to wait for a session. */
object Script {
    @JvmStatic
    fun main(arguments: Array<String>) {
        val (link, notes, waits) = arguments
        val appduct = Appduct(AppductOptions(debug = true)).apply { connect(link) }
        if (waits.toBoolean()) {
            eventually("a state") { appduct.state.value.takeIf { it is SessionState.Active || it == SessionState.Inert } }
        }
        File(notes).writeText("${appduct.state.value}")
        System.`in`.read()
        appduct.postEvent("last")
        // Each of these would wait, if the SDK waited for the daemon.
        repeat(WORKERS) { thread(name = "worker") { throw IllegalStateException("Out of stock") }.join() }
        thread { throw Class.forName("java.lang.ThreadDeath").getConstructor().newInstance() as Throwable }.join()
        throw IllegalStateException("Closed")
    }

    private const val WORKERS = 40
}

/** A program has the same output and exit status with the SDK as without, whatever the daemon does. */
class GuestTest {
    @get:Rule
    val daemon = RealDaemon()

    @get:Rule
    val folder = TemporaryFolder()

    private val processes = ArrayList<Process>()

    @After
    fun stopProcesses() = processes.forEach { it.stop() }

    private inner class Launch(switch: String, link: String = daemon.link(), waits: Boolean = true) {
        private val notes = folder.newFile()
        private val output = folder.newFile()
        private val process = ProcessBuilder("java", "-cp", System.getProperty("java.class.path"), Script::class.java.name)
            .apply { command() += listOf(link, notes.path, "$waits") }
            .apply { environment()["APPDUCT"] = switch }
            .redirectErrorStream(true).redirectOutput(output).start().also(processes::add)
        val state = eventually("the program to start") { notes.readText().ifEmpty { null } }

        fun finish(): Pair<Int, String> {
            process.outputStream.close()
            assertTrue(process.waitFor(60, TimeUnit.SECONDS), "The program was held up")
            return process.exitValue() to output.readText()
        }
    }

    private fun outcomeWithoutSdk() = Launch(switch = "off").run {
        assertEquals("Inert", state)
        assertEquals(emptyList(), daemon.request("sessions.list").children("items").filter { it["state"] == "active" })
        finish().also { (status, output) -> assertEquals(1 to true, status to ("Out of stock" in output)) }
    }

    @Test
    fun `a frozen daemon holds nothing up, and has the last event and the crash when it wakes`() {
        val expected = outcomeWithoutSdk()
        val launch = Launch(switch = "/usr/bin/appduct")
        daemon.whileFrozen { assertEquals(expected, launch.finish()) }
        daemon.awaitEvent("last")
        val logs = eventually("the crash") { "${daemon.request("logs.since")}".takeIf { "Closed" in it } }
        assertContains(logs, "Out of stock")
    }

    @Test
    fun `a program that fails before it has connected ends as usual, and a daemon that answers gets the crash`() {
        val (expected, link) = outcomeWithoutSdk() to daemon.link()
        assertEquals(expected, Launch(switch = "on", waits = false).finish())
        eventually("the crash") { "${daemon.request("logs.since")}".takeIf { "Closed" in it } }
        daemon.whileFrozen { assertEquals(expected, Launch(switch = "on", link, waits = false).finish()) }
    }

    @Test
    fun `a daemon that is gone holds nothing up`() {
        val expected = outcomeWithoutSdk()
        val launch = Launch(switch = "on")
        daemon.kill()
        assertEquals(expected, launch.finish())
    }
}
