PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST_OPTIONS ?=

.PHONY: demo test lint bench pins

demo: .venv/.installed
	@exec $(BIN)/priora demo

test: .venv/.installed-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup $(PYTEST_OPTIONS)

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-test .venv/.installed-lint .venv/.installed-boosters
	$(BIN)/python -m benchmarks --write

pins: .venv/.installed-lint
	$(BIN)/uv pip compile --quiet --all-extras --universal --upgrade --no-header \
		--no-annotate --only-binary :all: pyproject.toml --output-file constraints.txt

include deploy/compose.mk

$(BIN)/pip:
	$(PYTHON) -m venv .venv

INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt -e

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Priora in .venv, which takes a minute or two."
	@$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@
