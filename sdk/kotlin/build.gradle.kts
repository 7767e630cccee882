import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.dsl.KotlinJvmProjectExtension

plugins {
    kotlin("jvm") version "2.3.20" apply false
}

subprojects {
    apply(plugin = "org.jetbrains.kotlin.jvm")
    group = "appduct"
    repositories { mavenCentral() }
    configure<JavaPluginExtension> { sourceCompatibility = JavaVersion.VERSION_1_8 }
    configure<KotlinJvmProjectExtension> { compilerOptions.jvmTarget.set(JvmTarget.JVM_1_8) }
    dependencies {
        "api"("org.jetbrains.kotlinx:kotlinx-coroutines-core:1.8.0")
        // Android's own org.json, which the platform supplies at run time.
        "compileOnly"("com.vaadin.external.google:android-json:0.0.20131108.vaadin1")
    }
}

project(":live") {
    dependencies {
        "api"(project(":api"))
        "implementation"("com.squareup.okhttp3:okhttp:4.12.0")
    }
}
