PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all lint bench constraints

run: .venv/.run$(EXTRAS)
	@$(BIN)/countersign serve $(ARGS)

# Four at a time even on two cores, since many tests wait for a server. They also start hundreds
# of processes, which is much quicker with cached bytecode.
test: SELECT := -m "not slow"
test test-all: .venv/.dev
	@scripts/install-test-programs
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 4 --dist worksteal $(SELECT) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "Countersign needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run$(EXTRAS): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Countersign into .venv. This takes about a minute, once."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(if $(EXTRAS),[$(EXTRAS)])'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.run
