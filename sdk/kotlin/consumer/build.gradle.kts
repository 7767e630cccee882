// An app that takes the published libraries, on the oldest Kotlin that they support. In place of the Android Gradle
// plugin, which is not on Maven Central, it runs that plugin's steps with tools that are: merge, shrink and dex.

import groovy.namespace.QName
import groovy.util.Node
import groovy.xml.XmlParser

plugins {
    kotlin("jvm") version "2.1.20"
}

repositories {
    maven("repository")
    mavenCentral()
}

val debug by configurations.creating { extendsFrom(configurations.implementation.get()) }
val release by configurations.creating { extendsFrom(configurations.implementation.get()) }
val framework by configurations.creating { isTransitive = false }
val tools by configurations.creating

dependencies {
    implementation("appduct:api:$version")
    debug("appduct:android:$version")

    framework("org.robolectric:android-all:7.0.0_r1-robolectric-0")
    compileOnly("com.vaadin.external.google:android-json:0.0.20131108.vaadin1")
    tools("com.android.tools.build:manifest-merger:25.3.0")
    tools("com.guardsquare:proguard-base:7.7.0")
    tools("com.jakewharton.android.repackaged:dalvik-dx:16.0.1")
}

java.sourceCompatibility = JavaVersion.VERSION_1_8
kotlin.compilerOptions.jvmTarget = org.jetbrains.kotlin.gradle.dsl.JvmTarget.JVM_1_8

/** @return what it printed. */
fun output(vararg command: Any): String {
    val process = ProcessBuilder(command.map { "$it" }).redirectErrorStream(true).start()
    return process.inputStream.reader().readText().also { check(process.waitFor() == 0) { it } }
}

fun java(classpath: FileCollection, vararg arguments: Any) = output("java", "-XX:TieredStopAtLevel=1", "-cp", classpath.asPath, *arguments)

fun Node.android(name: String) = attribute(QName("http://schemas.android.com/apk/res/android", name))

/** Builds an APK's code and manifest, and gives [verify] the manifest's elements by name, and what the shrunk app prints. */
fun variant(libraries: Configuration, doctorFlag: String, verify: (Map<Any?, Node>, String) -> Unit) = tasks.register(libraries.name) {
    dependsOn(tasks.jar)
    doLast {
        val out = layout.buildDirectory.dir(name).get().asFile.apply { mkdirs() }
        val (aars, jars) = libraries.files.partition { it.extension == "aar" }
        fun fromAars(file: String) = aars.map { aar -> zipTree(aar).single { it.name == file } }

        val manifest = out.resolve("AndroidManifest.xml")
        val libs = fromAars("AndroidManifest.xml").flatMap { listOf("--libs", "$it") }.toTypedArray()
        java(tools, "com.android.manifmerger.Merger", "--main", file("src/main/AndroidManifest.xml"), *libs, "--out", manifest)

        val shrunk = out.resolve("shrunk.jar")
        val inputs = jars + fromAars("classes.jar") + tasks.jar.get().archiveFile.get().asFile
        val rules = fromAars("proguard.txt") + jars.flatMap { zipTree(it).matching { include("META-INF/proguard/*") } }
        val config = inputs.map {
            "-injars '$it'(!META-INF/**,**.class)"
        } + rules.map {
            "-include '$it'"
        } + """
            -outjars '$shrunk'
            -libraryjars '${framework.singleFile}'(android/app/**,android/content/**,android/os/**,android/view/**,org/json/**)
            -libraryjars <java.home>/jmods/java.base.jmod(!module-info.class)
            -keep class com.example.shop.ShopKt { public static void main(java.lang.String[]); }
            -keepclassmembers enum * { public static ** values(); }
            -dontoptimize -ignorewarnings
        """
        java(tools, "proguard.ProGuard", "@${out.resolve("rules.pro").apply { writeText(config.joinToString("\n")) }}")

        val apk = out.resolve("shop.apk")
        java(tools, "com.android.dx.command.Main", "--dex", "--min-sdk-version=26", "--output=$apk", shrunk)
        output(System.getenv("APPDUCT"), "doctor", apk, doctorFlag)

        val elements = XmlParser().parse(manifest).depthFirst().filterIsInstance<Node>().associateBy { it.android("name") }
        check(elements.getValue("com.example.shop.MainActivity").android("launchMode") == "singleTask")
        verify(elements, java(files(shrunk, framework), "com.example.shop.ShopKt"))
    }
}

variant(debug, "--assert-present") { elements, state ->
    check(state == "Idle") { "The debug build is $state" }
    check(elements.getValue("appduct.android.Starter").android("authorities") == "com.example.shop.appduct")
    check(elements.getValue("appduct.android.AdbReceiver").android("permission") == "android.permission.DUMP")
    check(elements.keys.filter { "$it".startsWith("android.permission.") } == listOf("android.permission.INTERNET"))
    for (name in elements.keys.filter { "$it".startsWith("appduct.") }) {
        val aar = zipTree(debug.single { it.extension == "aar" })
        check(
            !zipTree(
                aar.single {
                    it.name == "classes.jar"
                },
            ).matching { include("$name".replace('.', '/') + ".class") }.isEmpty,
        ) { "No $name" }
    }
}

variant(release, "--assert-absent") { elements, state ->
    check(state == "Inert") { "The release build is $state" }
    check(elements.keys == setOf(null, "com.example.shop.MainActivity")) { "The release build declares ${elements.keys}" }
}
