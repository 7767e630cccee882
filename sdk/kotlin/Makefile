# The usual Gradle commands, with the toolchain from PATH or else from where .ci/install-kotlin puts it.

T ?= /opt/appduct-toolchains
GRADLE ?= $(or $(shell command -v gradle),$(T)/gradle/bin/gradle)
GRADLE_FLAGS ?= --no-daemon --console=plain
export APPDUCT ?= $(abspath ../../.venv/bin/appduct)
# Robolectric's Java.
export JAVA8 ?= $(T)/java8/bin/java
DIST ?= ../../dist
# make would expand a $ in a link, and the shell an &, so it travels only in the environment.
export APPDUCT_LINK := $(value LINK)
unexport LINK

.PHONY: test test-consumer lint publish dist sample toolchain has-link

test: toolchain
	@test -x "$$APPDUCT" || { echo "No appduct command at $$APPDUCT: run make test-kotlin in the repository's root, or set APPDUCT." >&2; exit 1; }
	@test -x "$$JAVA8" || { echo "No Java 8 at $$JAVA8: run .ci/install-kotlin, or set JAVA8." >&2; exit 1; }
	$(GRADLE) $(GRADLE_FLAGS) lint check dist -Pdist=build/dist
	@$(MAKE) --no-print-directory test-consumer

# An app outside the checkout, which has only the zip that `test` has just made.
test-consumer: VERSION = $(shell sed -n 's/^version=//p' gradle.properties)
test-consumer:
	app=$$(mktemp -d) && trap 'rm -rf "$$app"' EXIT && cp -R consumer/. gradle.properties "$$app" && \
		mkdir "$$app/repository" && cd "$$app/repository" && jar xf '$(CURDIR)/build/dist/appduct-maven-$(VERSION).zip' && \
		$(GRADLE) $(GRADLE_FLAGS) -p "$$app" debug release

lint: toolchain
	$(GRADLE) $(GRADLE_FLAGS) lint

publish: toolchain
	$(GRADLE) $(GRADLE_FLAGS) publish $(if $(REPOSITORY),'-Prepository=$(abspath $(REPOSITORY))')

dist: toolchain
	$(GRADLE) $(GRADLE_FLAGS) --quiet dist '-Pdist=$(abspath $(DIST))'

sample: has-link build/sample.jar
	@exec java -jar build/sample.jar

build/sample.jar: $(shell find api/src live/src -type f) $(wildcard sample/*.kt *.kts */*.kts gradle/*.toml) | toolchain
	$(GRADLE) $(GRADLE_FLAGS) --quiet :sample:jar
	@touch $@

has-link:
	@test -n "$$APPDUCT_LINK$$APPDUCT_SAMPLE_STORAGE" || { echo "Give a link: LINK='<deep link from appduct sessions link --scheme shop>'" >&2; exit 1; }

toolchain:
	@for needed in java $(GRADLE); do \
		command -v "$$needed" >/dev/null || { \
			echo "Missing $$needed. On Debian, run .ci/install-kotlin as root; elsewhere see docs/4-reference/kotlin-sdk.md." >&2; exit 1; }; \
	done
