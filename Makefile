# Each target builds .venv first if it needs to. PYTHON must be 3.11 or later.
PYTHON ?= python3
CORES ?= 8
# For example: make reproduce ARGS="--config study=quick"
ARGS ?=
BIN = .venv/bin

.PHONY: install reproduce check test lint docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

reproduce: install
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

check: install
	$(BIN)/snakemake check --cores $(CORES) $(ARGS)

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/python -m cdlace.study.doctables README.md docs/*.md
