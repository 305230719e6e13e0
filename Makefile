PYTHON ?= python3.11
BIN := .venv/bin
INSTALLED := .venv/.installed
RUNNABLE := .venv/.runnable

.PHONY: run check test lint bench install lock reference

run: $(RUNNABLE)
	$(BIN)/reflex-factory run

check: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/pytest -m quick

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED) build/inspect/.installed
	for name in throughput slots adaptive engine prefixes overhead proxy; do \
		$(BIN)/python -m benchmarks.$$name || exit 1; \
	done

# A baseline, kept apart from our own pins.
build/inspect/.installed:
	$(PYTHON) -m venv build/inspect
	build/inspect/bin/python -m pip install --quiet inspect-ai openai
	touch $@

install: $(INSTALLED)

reference: $(INSTALLED)
	$(BIN)/python docs/reference.py > docs/reference.md

# The lock constrains versions, and leaves it to torch's build which GPU libraries it needs.
$(RUNNABLE): pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

$(INSTALLED): pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@ $(RUNNABLE)

lock:
	rm -rf build/lock && $(PYTHON) -m venv build/lock
	build/lock/bin/python -m pip install --quiet --editable '.[dev]'
	build/lock/bin/python -m pip list --format freeze --exclude-editable --exclude pip \
		| grep -viE '^(nvidia|cuda|triton)' | sed 's/+.*//' > requirements.lock
