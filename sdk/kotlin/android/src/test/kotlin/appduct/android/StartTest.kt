package appduct.android

import android.content.pm.PackageManager.GET_PERMISSIONS
import android.os.Build
import appduct.Appduct
import appduct.AppductOptions
import appduct.SessionState
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNotSame
import kotlin.test.assertNull
import kotlin.test.assertSame
import kotlin.test.assertTrue
import org.junit.After
import org.junit.Test
import org.robolectric.Robolectric
import org.robolectric.Shadows.shadowOf
import org.robolectric.util.ReflectionHelpers

private const val PERMISSION = "android.permission.ACCESS_LOCAL_NETWORK"

class StartTest : Phone() {
    private val nextActivity get() = shadowOf(application).nextStartedActivity?.component?.className

    private fun claimToBe(sdk: Int) = ReflectionHelpers.setStaticField(Build.VERSION::class.java, "SDK_INT", sdk)

    @After
    fun beAndroid7() = claimToBe(24)

    private fun assertInert() {
        assertEquals(SessionState.Inert, Appduct.shared.state.value)
        assertEquals(2, broadcast("appduct:///?appduct=AA").first)
        assertNull(openUrl("appduct:///?appduct=AA"))
    }

    @Test
    fun `a build that is not debuggable is inert, until the app gives pins`() {
        startProcess(debuggable = false)
        assertInert()
        assertSame(Appduct(AppductOptions(debug = false, pins = setOf("sha256/${"A".repeat(43)}="))), Appduct.shared)
        assertEquals(SessionState.Idle, Appduct.shared.state.value)
    }

    @Test
    fun `a malformed pin in the manifest is named, and leaves even a debug build inert`() {
        startProcess(pins = "sha256/short")
        assertInert()
        awaitLog("appduct.pins")
    }

    @Test
    fun `what a release build took before the library started never connects`() {
        val early = Appduct.shared
        startProcess(debuggable = false)
        assertInert()
        early.connect("appduct:///?appduct=AA")
        awaitLog("not known to be a debug build")
        early.close()
    }

    @Test
    fun `a closed SDK is replaced`() {
        startProcess()
        assertNotSame(Appduct.shared.apply { close() }, Appduct.shared)
    }

    @Test
    fun `a URL with no link, or a broken one, does no harm`() {
        startProcess()
        showActivity()
        listOf(null, "appduct://other", "appduct:///?appduct=AA").forEach(::openUrl)
        awaitLog("INVALID_LINK")
        assertEquals(1, logcat.size)
    }

    /** Dials over Wi-Fi on that Android. @return the obstacle that is named, and the activity that is started. */
    private fun requestLocalNetwork(sdk: Int): Pair<String?, String?> {
        claimToBe(sdk)
        return Instance.app!!.localNetwork.apply { request() }.obstacle to nextActivity
    }

    @Test
    fun `an app that declares the local network is asked for it only on Android 17, when it is needed and not yet granted`() {
        application.packageManager.getPackageInfo(application.packageName, GET_PERMISSIONS).requestedPermissions = arrayOf(PERMISSION)
        startProcess()
        showActivity()
        assertEquals(null to null, requestLocalNetwork(sdk = 24))

        val (obstacle, activity) = requestLocalNetwork(sdk = 37)
        assertContains(obstacle!!, "Allow Nearby devices")
        assertEquals(PermissionActivity::class.java.name, activity)

        shadowOf(application).grantPermissions(PERMISSION)
        assertEquals(null to null, requestLocalNetwork(sdk = 37))
    }

    @Test
    fun `an app that targets Android 16 keeps the local network, and shows no prompt`() {
        startProcess(targetSdk = 36)
        val activity = Robolectric.buildActivity(MainActivity::class.java).create().start()
        claimToBe(37)
        activity.resume()
        assertEquals(null to null, requestLocalNetwork(sdk = 37))
    }

    @Test
    fun `an app that targets Android 17 and does not declare the local network is told to, with no prompt`() {
        startProcess()
        showActivity()
        val (obstacle, activity) = requestLocalNetwork(sdk = 37)
        assertContains(obstacle!!, "does not declare $PERMISSION")
        assertNull(activity)
    }

    @Test
    fun `the permission's activity stays until it has the answer`() {
        val activity = Robolectric.buildActivity(PermissionActivity::class.java).create().get()
        assertFalse(activity.isFinishing)
        activity.onRequestPermissionsResult(0, arrayOf(PERMISSION), intArrayOf(-1))
        assertTrue(activity.isFinishing)
    }
}
