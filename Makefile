PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bounds

demo: .venv/.runtime
	$(BIN)/parttrack demo

test: .venv/.development
	$(BIN)/pytest -n 2

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bounds: .venv/.development
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$cache \
	$(BIN)/pytest tests/trackers/test_odd_input.py tests/trackers/test_verdicts.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[ui]'
	touch $@

.venv/.development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
