<?xml version="1.0" encoding="utf-8"?>
<!-- It names nothing of the app's own and has no required placeholder, so it merges with any app's manifest. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="appduct.android">
    <uses-sdk android:minSdkVersion="24" />

    <!-- Not ACCESS_LOCAL_NETWORK: an app that targets Android 16 or lower loses its own access once that is declared. -->
    <uses-permission android:name="android.permission.INTERNET" />

    <application>
        <provider
            android:name="appduct.android.Starter"
            android:authorities="${applicationId}.appduct"
            android:exported="false" />

        <!-- adb's shell holds DUMP, and an ordinary app cannot. -->
        <receiver
            android:name="appduct.android.AdbReceiver"
            android:exported="true"
            android:permission="android.permission.DUMP" />

        <activity
            android:name="appduct.android.LinkActivity"
            android:excludeFromRecents="true"
            android:exported="true"
            android:taskAffinity=""
            android:theme="@android:style/Theme.NoDisplay">
            <intent-filter>
                <action android:name="android.intent.action.VIEW" />
                <category android:name="android.intent.category.DEFAULT" />
                <category android:name="android.intent.category.BROWSABLE" />
                <data android:scheme="appduct" />
            </intent-filter>
        </activity>

        <activity
            android:name="appduct.android.PermissionActivity"
            android:exported="false"
            android:theme="@android:style/Theme.Translucent.NoTitleBar" />
    </application>
</manifest>
