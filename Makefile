PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install study test test-lowest coverage lint benchmark verify lock

install: $(INSTALLED)

# pip compiles no bytecode for an editable install, and under PYTHONDONTWRITEBYTECODE no run saves it.
$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "popmc needs Python 3.11 or newer: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@

study: install
	$(BIN)/popmc study $(OPTIONS)

test: install
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(OPTIONS)

# The same tests, with each direct dependency at its lower bound.
test-lowest:
	uv venv --clear --python 3.11 .venv-lowest
	uv pip install --python .venv-lowest --resolution lowest-direct --editable '.[dev]'
	.venv-lowest/bin/python -m pytest $(OPTIONS)

coverage:
	$(MAKE) test OPTIONS="--cov --cov-report term:skip-covered --cov-report html $(OPTIONS)"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

benchmark: install
	$(BIN)/python -m benchmarks $(OPTIONS)

verify: install
	$(BIN)/python -m benchmarks.verify $(OPTIONS)

# Pins every version for Python 3.11 and newer. OPTIONS=--upgrade moves them all forward.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(OPTIONS)
