# ONNX Runtime has no build for a later Python.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint bounds datumaro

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

# Datumaro would replace our OpenCV wheel with its own, so it has a separate environment.
datumaro: .venv/.development .venv/datumaro/.installed
	DATUMARO_PYTHON="$(CURDIR)/.venv/datumaro/bin/python" $(BIN)/pytest tests/exporting -k datumaro

.venv/datumaro/.installed: | $(BIN)/python
	$(BIN)/python -m venv .venv/datumaro
	.venv/datumaro/bin/python -m pip install --quiet 'datumaro>=1.13,<2'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[ui]'
	touch $@

.venv/.development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
