PYTHON ?= python3
# Twice the cores of a small machine, since many tests wait.
WORKERS ?= 4
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_DEV := .venv/.installed-dev
INSTALLED_BROWSER := .venv/.installed-browser
INSTALLED_SOAK := .venv/.installed-soak
CART := tests/mcp/screen/node_modules/.package-lock.json
VITE_FOR_WINDOWS := build/windows/node_modules/.package-lock.json
WINDOWS_TESTS ?= tests/windows/node @tests/windows/selection.txt
PEERS := tests/bench/peers/node_modules/.package-lock.json

export APPDUCT := $(CURDIR)/$(BIN)/appduct
# A link holds characters that a shell would act on, so it travels in the environment.
export LINK

.PHONY: demo test test-python lint lint-windows test-mcp-ts test-js test-kotlin test-swift sample-js sample-kotlin sample-swift \
	test-bench test-packages test-setups test-playwright test-screen test-inspector test-react-native test-windows dist soak soak-short bench

demo: $(INSTALLED)
	@$(BIN)/appduct demo

test: $(INSTALLED_DEV)
	@$(MAKE) --no-print-directory -k -j2 lint test-python

test-python: $(INSTALLED_DEV)
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test-windows: lint-windows
lint-windows: $(INSTALLED_DEV)
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

test-mcp-ts: $(INSTALLED_DEV)
	$(MAKE) -C tests/mcp/typescript test

test-screen: $(INSTALLED_DEV) $(CART)
	$(MAKE) -C sdk/js dist
	$(BIN)/pytest -q tests/mcp/screen

test-inspector: $(INSTALLED_BROWSER)
	$(MAKE) -C tests/inspector/browser test

test-packages: $(INSTALLED_DEV)
	$(BIN)/pytest -q -o faulthandler_timeout=0 -n 2 tests/packages$(if $(QUICK),/test_from_git.py)

test-bench: $(INSTALLED_DEV)
	$(BIN)/pytest -q tests/bench

test-setups: $(INSTALLED_DEV)
	$(MAKE) -C sdk/js dist
	$(BIN)/pytest -q -o faulthandler_timeout=0 tests/setups

test-playwright: test-screen
	$(BIN)/pytest -q -o faulthandler_timeout=0 tests/playwright tests/servers tests/relay

test-windows: $(INSTALLED) $(VITE_FOR_WINDOWS)
	$(MAKE) -C sdk/js dist
	$(BIN)/python -m tests.windows.with_chromium tests/windows/run pytest -q -n 3 --dist worksteal $(WINDOWS_TESTS)

test-js test-kotlin test-swift test-react-native: test-%: $(INSTALLED_DEV)
	$(MAKE) -C sdk/$* test

sample-js sample-kotlin sample-swift: sample-%: $(INSTALLED)
	$(MAKE) -C sdk/$* sample

dist: $(INSTALLED_DEV)
	rm -rf dist
	$(BIN)/pyproject-build --outdir dist .
	$(BIN)/pyproject-build --outdir dist sdk/python
	$(MAKE) -C sdk/js dist
	node sdk/js/scripts/pack.mjs dist
	$(MAKE) -C sdk/kotlin dist DIST='$(CURDIR)/dist'
	$(MAKE) -C sdk/react-native dist DIST='$(CURDIR)/dist'

soak: $(INSTALLED_SOAK)
	$(BIN)/python -m tests.soak $(TRIALS)

soak-short: $(INSTALLED_SOAK)
	$(BIN)/python -m tests.soak --short $(TRIALS)

bench: $(INSTALLED_BROWSER) $(CART) $(PEERS)
	@$(MAKE) -s -C sdk/js dist
	$(BIN)/python -m tests.bench $(BENCH)

$(CART) $(PEERS): %/node_modules/.package-lock.json: %/package.json %/package-lock.json
	cd $* && npm ci --include=dev --ignore-scripts --no-audit --no-fund

$(VITE_FOR_WINDOWS): tests/mcp/screen/package.json tests/mcp/screen/package-lock.json
	mkdir -p build/windows && cp $^ build/windows
	cd build/windows && npm ci --os=win32 --cpu=x64 --include=dev --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("appduct needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(INSTALLED): setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q appduct
	@touch $@

$(INSTALLED_DEV): setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@$(BIN)/python -m compileall -q appduct
	@touch $(INSTALLED) $@

$(INSTALLED_BROWSER): $(INSTALLED_DEV)
	$(BIN)/pip install --quiet --editable '.[browser]'
	@touch $@

$(INSTALLED_SOAK): $(INSTALLED_DEV)
	$(BIN)/pip install --quiet --editable '.[soak]'
	@touch $@
