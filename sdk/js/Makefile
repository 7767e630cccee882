APPDUCT ?= $(abspath ../../.venv/bin/appduct)
export APPDUCT

# A link holds & and %, and may hold $: it reaches the sample through the environment, unexpanded.
override LINK := $(value LINK)
export LINK

BIN := node_modules/.bin
INSTALLED := node_modules/.package-lock.json
# The samples import the built package, as an app would.
BUNDLE := $(BIN)/esbuild --bundle --log-level=warning --tsconfig-raw={}

.PHONY: test lint dist sample sample-page

test: lint
	$(BIN)/vitest run

lint: $(INSTALLED)
	$(BIN)/eslint .
	$(BIN)/prettier --check --log-level=warn .
	$(BIN)/tsc -p tsconfig.core.json
	$(BIN)/tsc

dist: $(INSTALLED)
	node scripts/build.mjs

sample: dist
	$(BUNDLE) sample/node.ts --platform=node --outfile=build/shop.js
	exec node build/shop.js

sample-page: dist
	$(BUNDLE) sample/page.ts --format=esm --conditions=development --outdir=sample --servedir=sample --serve=127.0.0.1:8000 --log-level=info

$(INSTALLED): package.json package-lock.json
	npm ci --include=dev --no-audit --no-fund
