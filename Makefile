PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.NOTPARALLEL:
.PHONY: help install demo test lint format bench wheel constraints java spacy-model clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

install: $(VENV)/.with-dev $(VENV)/.warm spacy-model ## Create .venv with everything the tests need

demo: $(VENV)/.with-spark java ## Run the novelty audit on the bundled sample
	@$(BIN)/ravenry demo --out out/demo

test: install ## Run the tests; ARGS goes to pytest
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.with-dev ## Run the linter, the type checker and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.with-dev ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(VENV)/.with-bench $(VENV)/.warm spacy-model ## Run the benchmarks; ARGS names some of them
	$(BIN)/python -m benchmarks $(ARGS)

wheel: $(BIN)/python ## Build the wheel into dist/
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

constraints: $(VENV)/.with-dev $(VENV)/.with-bench ## Pin what is installed now
	$(BIN)/python -m pip list --format=freeze \
		$(addprefix --exclude ,ravenry pip setuptools en_core_web_sm) > constraints.txt

java: $(BIN)/python
	@sh scripts/ensure-java.sh $(VENV)

# Only the syntax audit needs it, so the rest stays usable if it cannot be had.
spacy-model:
	-@sh scripts/ensure-spacy-model.sh $(VENV)

clean: ## Remove build output and caches, but not .venv
	rm -rf build dist out/demo .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find lib tests benchmarks -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "ravenry needs Python 3.10 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

# Nothing depends on this step but speed, so it may fail.
$(VENV)/.warm: pyproject.toml constraints.txt | java
	@echo "Compiling the kernels and preparing Spark for quick starts."
	-@$(BIN)/ravenry warm 2>/dev/null && touch $@

# The pins were resolved on Python 3.11, and some of them do not exist for 3.10.
$(VENV)/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ravenry[$*] into $(VENV). The first time takes a few minutes."
	@$(BIN)/python -m pip install --quiet --editable ".[$*]" \
		$$($(BIN)/python -c 'import sys; print("--constraint constraints.txt" * (sys.version_info >= (3, 11)))')
	@touch $@
