APPDUCT ?= $(abspath ../../../.venv/bin/appduct)
export APPDUCT

INSTALLED := node_modules/.package-lock.json

.PHONY: test

test: $(INSTALLED)
	node --test shop.test.mjs

$(INSTALLED): package.json package-lock.json
	npm ci --include=dev --no-audit --no-fund
