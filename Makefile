# Each target does its own set-up, in .venv. Choose the interpreter with `make PYTHON=...`.
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin

.PHONY: demo test benchmarks

demo: .venv/run.done
	@echo "A first sentence compiles the kernels." | $(BIN)/tagstream tag en-names >/dev/null
	@$(BIN)/python examples/typewriter.py | $(BIN)/tagstream tag en-names --format terminal

test: .venv/test.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest

# Needs the public data, and spaCy's model: see docs/benchmarks.md.
benchmarks: .venv/benchmarks.done
	$(BIN)/python -m benchmarks $(DATA)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "tagstream needs Python 3.11 or later." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/run.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/%.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
