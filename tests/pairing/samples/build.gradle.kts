plugins { id("com.android.application") }

android {
    namespace = "com.example.shop"
    packaging { resources.excludes += "META-INF/*" }
    defaultConfig {
        applicationId = "com.example.shop"
        // manifestPlaceholders["appductScheme"] = "old"
        manifestPlaceholders["appductScheme"] = "shop"
    }
}
