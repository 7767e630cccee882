ROOT := ../../..
HERE := tests/inspector/browser
PAGE := appduct/inspector/static
BIN := $(HERE)/node_modules/.bin
INSTALLED := node_modules/.package-lock.json
PRETTIER := cd $(ROOT) && $(BIN)/prettier --print-width=120 --log-level=warn '$(PAGE)/*.{js,ts,css,html}' '$(HERE)/*.js'

.PHONY: test lint format

test: lint
	$(MAKE) -C $(ROOT)/sdk/js dist
	cd $(ROOT) && .venv/bin/pytest -q -n 2 -p no:twisted $(HERE)

lint: $(INSTALLED)
	cd $(ROOT) && $(BIN)/eslint --config $(HERE)/eslint.config.js $(PAGE) $(HERE)/eslint.config.js
	$(PRETTIER) --check
	cd $(ROOT) && $(BIN)/tsc -p $(HERE)

format: $(INSTALLED)
	$(PRETTIER) --write

$(INSTALLED): package.json package-lock.json
	npm ci --include=dev --ignore-scripts --no-audit --no-fund
