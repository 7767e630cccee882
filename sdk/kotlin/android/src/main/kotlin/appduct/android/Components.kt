// The ways in, which Android calls because the manifest names them.

package appduct.android

import android.app.Activity
import android.app.Application
import android.content.BroadcastReceiver
import android.content.ContentProvider
import android.content.ContentValues
import android.content.Context
import android.content.Intent
import android.net.Uri
import android.os.Bundle
import appduct.isSwitchedOff
import appduct.live.contained

/** Android makes a provider before it calls the app's `onCreate`. This one provides nothing. */
internal class Starter : ContentProvider() {
    override fun onCreate(): Boolean {
        if (!isSwitchedOff) contained { Instance.start(context.applicationContext as Application) }
        return true
    }

    override fun query(uri: Uri, columns: Array<String>?, selection: String?, values: Array<String>?, order: String?) = null

    override fun getType(uri: Uri) = null

    override fun insert(uri: Uri, row: ContentValues?) = null

    override fun delete(uri: Uri, selection: String?, values: Array<String>?) = 0

    override fun update(uri: Uri, row: ContentValues?, selection: String?, values: Array<String>?) = 0
}

/** Takes a URL from anyone, and opens the app. */
internal class LinkActivity : Activity() {
    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        val (app, sdk, url) = Triple(Instance.app, Instance.obtain(null), intent.dataString)
        if (app != null && sdk != null) app.bringForward(::startActivity) { sdk.handleUrl(url) }
        finish()
    }
}

/** Takes a link from adb, and asks nobody. `appduct sessions link` reads the result. */
internal class AdbReceiver : BroadcastReceiver() {
    override fun onReceive(context: Context, intent: Intent) {
        val (app, sdk, link) = Triple(Instance.app, Instance.obtain(null), intent.getStringExtra("link").orEmpty())
        if (app == null || sdk == null) {
            return setResult(REFUSED, "This build is inert: it is not debuggable, and has no valid pins.", null)
        }
        resultCode = TAKEN
        // A receiver may not start an activity, so adb does.
        app.bringForward({ resultData = it.component.flattenToShortString() }) { sdk.connect(link) }
    }

    private companion object {
        const val TAKEN = 1
        const val REFUSED = 2
    }
}
