PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

INSTALLED := .venv/.installed

.PHONY: repro test quick lint bench

# `env` makes the lookup use the PATH above, which the make of macOS otherwise ignores.
repro: $(INSTALLED)
	env dvc repro
	env python .ci/settle.py

test: repro
	env pytest -n auto --dist worksteal

quick: $(INSTALLED)
	env pytest -n auto --dist worksteal -m "not built and not slow"

lint: $(INSTALLED)
	env ruff check .
	env ruff format --check .
	env mypy
	env lint-imports

bench: repro
	env python -m benchmarks $(CASES)

$(INSTALLED): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[pipeline,judge,dev]'
	touch $@
