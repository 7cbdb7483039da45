PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
LOWEST := .venv-lowest
PYTEST_OPTIONS ?=
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST := pytest -n 2 --dist loadgroup

.PHONY: demo test test-lowest lint bench pins

demo: .venv/.installed
	@exec $(BIN)/priora demo

test: .venv/.installed-test
	$(ONE_THREAD) $(BIN)/$(PYTEST) $(PYTEST_OPTIONS)

# Two releases of numba would overwrite each other's cache beside the source.
test-lowest: $(LOWEST)/.installed
	$(ONE_THREAD) NUMBA_CACHE_DIR='$(CURDIR)/$(LOWEST)/kernels' \
		$(LOWEST)/bin/$(PYTEST) $(PYTEST_OPTIONS)

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-test .venv/.installed-lint .venv/.installed-boosters
	$(BIN)/python -m benchmarks --write

COMPILE := $(BIN)/uv pip compile --quiet --universal --upgrade --no-header --no-annotate \
	--only-binary :all: pyproject.toml

# The lowest pins take two passes, so that the test tools are as new as those bounds allow.
pins: | $(BIN)/uv
	$(COMPILE) --all-extras --output-file constraints.txt
	$(COMPILE) --extra production --extra boosters --resolution lowest-direct > .venv/lowest.txt
	$(COMPILE) --extra test --extra boosters --constraints .venv/lowest.txt \
		--output-file constraints-lowest.txt

include deploy/compose.mk

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt -e

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Priora in .venv, which takes a minute or two."
	@$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@

$(LOWEST)/.installed: pyproject.toml constraints-lowest.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints constraints-lowest.txt \
		--editable '.[test,boosters]'
	@touch $@
