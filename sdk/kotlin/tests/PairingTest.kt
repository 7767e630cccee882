package appduct.live

import appduct.AppductException.Kind
import appduct.AppductOptions
import appduct.SessionState
import java.io.File
import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions
import java.util.Base64
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertIs
import kotlin.test.assertNull
import kotlinx.coroutines.awaitCancellation
import org.json.JSONObject
import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder

/** A pinned link to [network].0.0.1, for a session [id] of two characters. */
private fun linkTo(id: String, key: Char = 'A', network: Byte = 127): String {
    val payload = byteArrayOf(2, 4, network, 0, 0, 1, 32, 0, 2) + id.toByteArray() + ByteArray(40)
    return "shop:///?appduct=${Base64.getUrlEncoder().withoutPadding().encodeToString(payload)}&pin=sha256/${"$key".repeat(43)}="
}

/** The stored pairing and links by URL, beyond the shared scenarios. */
class PairingTest {
    @get:Rule
    val folder = TemporaryFolder()

    private val record get() = File(folder.root, "appduct/pairing.json")

    private fun launch(isPhone: Boolean = false) = Rig(isPhone = isPhone, storage = folder::getRoot)

    private fun paired(isPhone: Boolean = false) = launch(isPhone).apply {
        connect(linkTo("s1"))
        accept()
        ack("session_id" to "s9")
        frames()
    }

    private fun Rig.assertResumes() {
        frames()
        accept()
        assertMatches(mapOf("type" to "session_resume", "session_id" to "s9", "resume_token" to "r1"), nextFrame())
    }

    @Test
    fun `the local network is asked for when it is needed, and a denial is named once, at a relaunch too`() {
        fun Rig.assertNamesTheDenial() {
            localNetworkObstacle = "ACCESS_LOCAL_NETWORK is not granted"
            loop.advance(30_000)
            assertEquals(1 to listOf(Kind.LOCAL_NETWORK_DENIED), localNetworkRequests to errorKinds)
            assertContains(listener.errors.single().describe(), "ACCESS_LOCAL_NETWORK")
            accept()
            ack()
            assertIs<SessionState.Active>(state)
        }
        with(launch()) {
            localNetworkObstacle = "ACCESS_LOCAL_NETWORK is not granted"
            connect(linkTo("s1"))
            refuse()
            assertEquals(listOf(Kind.CONNECTION_FAILED) to 0, errorKinds to localNetworkRequests)
        }
        launch().apply { connect(linkTo("s1", network = 10)) }.assertNamesTheDenial()
        launch().assertNamesTheDenial()
    }

    @Test
    fun `pins that come late end a session with another key, and keep one with theirs`() {
        fun pinned(key: String) = AppductOptions(debug = true, pins = setOf("sha256/${key.repeat(43)}="), storage = folder::getRoot)
        with(paired()) {
            sdk.configure(pinned("A"))
            assertSilent()
            sdk.configure(pinned("B"))
            assertEquals(pinned("B").pins, waitingDials.single().endpoint.pins)
            assertEquals(1000 to "app_closed", socket.closedWith)
        }
    }

    @Test
    fun `a build that is not known to be live dials neither its pairing nor a link`() {
        paired()
        with(Rig(debug = false, storage = folder::getRoot)) {
            connect(linkTo("s2"))
            assertSilent()
            assertEquals(listOf(Kind.INVALID_LINK), errorKinds)
        }
    }

    @Test
    fun `the record is one file in a directory that only its owner can open`() {
        paired()
        assertEquals(listOf(record), folder.root.walk().filter { it.isFile }.toList())
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(record.parentFile.toPath())))
    }

    @Test
    fun `a write that fails is reported, and leaves the session and the old record`() {
        val rig = paired()
        File("$record.new").mkdir()
        rig.resume("session_id" to "s9", "resume_token" to "r2")
        assertEquals(listOf(Kind.STORAGE_FAILED), rig.errorKinds)
        assertIs<SessionState.Active>(rig.state)
        launch().assertResumes()
    }

    @Test
    fun `a record with a field that is missing or wrong is ignored`() {
        paired()
        val good = parse(record.readText())
        val publicAddress = Base64.getEncoder().encodeToString(byteArrayOf(203.toByte(), 0, 113, 7))
        val wrong = listOf("address" to publicAddress, "address" to "AA==", "port" to 0, "pins" to listOf("x"), "resume_token" to "")
        for (damaged in good.keys.map { good - it } + wrong.map { good + it }) {
            record.writeText(JSONObject(damaged).toString())
            assertEquals(SessionState.Idle, launch().state, "$damaged")
        }
    }

    @Test
    fun `close keeps the pairing, and disconnect forgets it`() {
        paired().apply { sdk.close() }.frames()
        launch().apply { assertResumes() }.apply { sdk.disconnect() }.frames()
        launch().assertSilent()
    }

    @Test
    fun `close tells the daemon which calls cannot wait for the next launch`() {
        val rig = launch().activate()
        rig.call { awaitCancellation() }
        rig.sdk.close()
        assertMatches(listOf(mapOf("type" to "app_closing", "running" to listOf("c1"))), rig.frames())
    }

    @Test
    fun `a phone leaves its storage alone until it is in the foreground`() {
        paired()
        var opened = 0
        val rig = Rig(isPhone = true, storage = { folder.root.also { opened++ } })
        rig.assertSilent()
        assertEquals(0, opened)
        rig.sdk.onForeground()
        rig.assertResumes()
    }

    @Test
    fun `the link that made the pairing is ignored when a later launch is handed it again`() {
        paired()
        val rig = launch(isPhone = true)
        rig.sdk.handleUrl(linkTo("s1"))
        rig.sdk.onForeground()
        rig.assertResumes()
    }

    @Test
    fun `after a link that is refused, the app goes back to its pairing`() {
        val rig = paired()
        rig.connect(linkTo("s2"))
        rig.accept()
        rig.drop(1008, "already_claimed")
        rig.assertResumes()
    }

    @Test
    fun `a link that failed can be tried again while there is no session`() {
        val rig = launch()
        repeat(2) {
            rig.connect()
            rig.accept()
            rig.drop(1008, "link_expired")
        }
        assertEquals(List(2) { Kind.REFUSED }, rig.errorKinds)
    }

    @Test
    fun `a peer that has not proved itself cannot end the pairing`() {
        val rig = launch().activate("resume_token" to "proof_v1r")
        rig.drop()
        rig.loop.advance(250)
        rig.accept()
        rig.drop(1000, "revoked")
        rig.frames()
        assertEquals(1, launch().waitingDials.size)
    }

    @Test
    fun `with nobody to ask, the error names the address and what to do`() {
        val rig = Rig(isPhone = true)
        rig.sdk.handleUrl(linkTo("s1"))
        rig.assertSilent()
        assertContains(rig.listener.errors.single().message.orEmpty(), Regex("127.0.0.1:8192.*prompt.*pins.*connect"))
    }

    @Test
    fun `only the latest question counts, once, and not after the app has chosen for itself`() {
        val rig = Rig(isPhone = true)
        val answers = ArrayList<(Boolean) -> Unit>()
        fun open(id: String) {
            rig.sdk.handleUrl(linkTo(id)) { _, answer -> answers += answer }
            rig.assertSilent()
        }
        open("s1")
        rig.sdk.disconnect()
        answers[0](true)
        open("s2")
        open("s3")
        answers[1](true)
        rig.assertSilent()
        repeat(2) { answers[2](true) }
        rig.accept()
        assertEquals("s3", rig.nextFrame()["session_id"])
        rig.assertSilent()
    }

    @Test
    fun `a prompt that throws refuses the link, and leaves the session alone`() {
        val rig = paired(isPhone = true)
        rig.sdk.handleUrl(linkTo("s2", key = 'B')) { _, _ -> error("no window") }
        rig.assertSilent()
        assertEquals(listOf(Kind.INVALID_LINK), rig.errorKinds)
        assertNull(rig.socket.closedWith)
    }
}
