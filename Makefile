# Each target builds .venv first if it needs to. PYTHON must be 3.11 or later.
PYTHON ?= python3
CORES ?= 8
# For example: make reproduce ARGS="--config study=quick"
ARGS ?=
BIN = .venv/bin

.PHONY: install reproduce check test test-kernels lint docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

reproduce: install
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

check: install
	$(BIN)/snakemake check --cores $(CORES) $(ARGS)

# The training tests need torch, which nothing else here does.
.venv/torch-installed: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt torch
	touch $@

test: .venv/torch-installed
	$(BIN)/pytest

# The kernels' tests with every index checked, for both widths of register.
KERNEL_TESTS = tests/backends tests/solvers tests/denoisers tests/api/test_encode.py tests/api/test_any_signal.py
test-kernels: .venv/torch-installed
	CDLACE_CHECK_BOUNDS=1 $(BIN)/pytest -q tests/backends/test_filterbank.py
	CDLACE_CHECK_BOUNDS=1 CDLACE_NARROW_REGISTERS=1 $(BIN)/pytest -q $(KERNEL_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/python -m cdlace.study.reports.doctables README.md docs/*.md
