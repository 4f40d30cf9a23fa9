PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Python compiles the few modules that are used, once. pip would compile all 24,000.
unexport PYTHONDONTWRITEBYTECODE

INSTALLED := .venv/.installed
CLIENTS := tests/clients/node_modules/.installed

.PHONY: repro test clients quick lint bench

# `env` makes the lookup use the PATH above, which the make of macOS otherwise ignores.
repro: $(INSTALLED)
	env dvc repro
	env python .ci/settle.py
	env python .ci/catalogue.py > docs/starter.md

test: repro clients
	env pytest -n auto --dist worksteal

quick: $(INSTALLED)
	env pytest -n auto --dist worksteal -m "not built and not clients and not processes and not long and not slow"

clients:
	@if command -v npm >/dev/null; then $(MAKE) --no-print-directory $(CLIENTS); \
	else echo "There is no Node.js, so the tests in the real clients will be skipped."; fi

lint: $(INSTALLED)
	env ruff check .
	env ruff format --check .
	env mypy
	env lint-imports

bench: repro
	env python -m benchmarks $(CASES)

$(INSTALLED): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --no-compile -c constraints.txt -e '.[pipeline,judge,dev]'
	touch $@

$(CLIENTS): tests/clients/package.json
	npm install --prefix tests/clients --no-package-lock --no-audit --no-fund
	touch $@
