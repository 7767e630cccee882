T ?= /opt/appduct-toolchains
DIST ?= ../../dist
GRADLE ?= $(or $(shell command -v gradle),$(T)/gradle/bin/gradle)
MODULES := ../js/node_modules
PUBLISHED := $(CURDIR)/build/maven/appduct
export APPDUCT ?= $(abspath ../../.venv/bin/appduct)
export PATH := $(PATH):$(T)/swift/bin

.PHONY: dist test lint android-sdk ios-sdk spec codegen android-driver ios-driver js-tools

# The package carries its own copy of both SDKs, so that an app needs no other repository.
dist: android-sdk ios-sdk spec
	mkdir -p '$(DIST)'
	npm pack --silent --pack-destination '$(DIST)'

test:
	$(MAKE) -j2 android-driver ios-driver lint
ifndef QUICK
	cd ../js && node_modules/.bin/vitest run --config vitest.native.mts
endif

# The Kotlin SDK's `make lint` covers the Kotlin here.
lint: js-tools
	swift format lint --strict --recursive ios/ScriptBridge.swift test/swift/Package.swift test/swift/Sources/Driver
	$(MODULES)/.bin/eslint --config ../js/eslint.config.mjs --global module,require app.plugin.js
	$(MODULES)/.bin/prettier --config ../js/.prettierrc --check --log-level=warn app.plugin.js

# A library's own manifest may name neither a package nor its SDK versions.
android-sdk:
	rm -rf android/sdk build/maven && mkdir android/sdk
	$(MAKE) -C ../kotlin publish REPOSITORY='$(CURDIR)/build/maven'
	cd android/sdk && jar xf '$(PUBLISHED)'/android/*/*.aar classes.jar AndroidManifest.xml proguard.txt && mv classes.jar android.jar
	cp '$(PUBLISHED)'/api/*/*[0-9].jar android/sdk/api.jar
	cp '$(PUBLISHED)'/live/*/*[0-9].jar android/sdk/live.jar
	cat ../kotlin/live/src/main/resources/META-INF/proguard/*.pro >>android/sdk/proguard.txt
	perl -0pi -e 's/\s+package="[^"]*"//; s/\s*<uses-sdk[^>]*>//' android/sdk/AndroidManifest.xml

ios-sdk:
	rm -rf ios/Appduct && cp -Rp ../swift/Sources/Appduct ios/Appduct

spec:
	mkdir -p spec && cp ../js/src/native/NativeAppduct.ts spec

js-tools:
	$(MAKE) -C ../js ../../node_modules/.package-lock.json node_modules/.package-lock.json

# The two steps that React Native's Gradle plugin runs.
codegen: spec js-tools
	rm -rf build/codegen && mkdir -p build/codegen
	node $(MODULES)/@react-native/codegen/lib/cli/combine/combine-js-to-schema-cli.js build/codegen/schema.json spec
	node $(MODULES)/react-native/scripts/generate-specs-cli.js --platform android --libraryName AppductSpec --libraryType modules \
		--javaPackageName appduct.reactnative --schemaPath build/codegen/schema.json --outputDir build/codegen/android

android-driver: android-sdk codegen
	$(GRADLE) --no-daemon --console=plain --quiet -p test/android installDist

# The second line checks the pod as a release build has it, with no APPDUCT_LIVE.
ios-driver: ios-sdk
	cd test/swift && swift build -Xswiftc -warnings-as-errors
	swift -frontend -typecheck -warnings-as-errors -swift-version 6 -D APPDUCT_RELEASE -module-name Appduct $$(find ios -name '*.swift')
