PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SPARK_VERSIONS ?= 4.0.1 4.1.2 4.2.0
WORKERS ?= 2
OLDEST_PYTHON ?= python3.10
USERS_EXTRAS := spark,explorer,delta,tokenizers,hub,models,embedder,api,syntax,facts
CORE_TESTS ?= tests/runtime tests/cli tests/indexing/test_count.py tests/io/test_corpora.py \
	tests/novelty/test_api.py tests/novelty/test_command.py tests/books/test_commands.py tests/syntax/test_audit.py
FLOOR_TESTS ?= $(CORE_TESTS) tests/test_one_reading.py tests/indexing/test_default_index.py tests/explorer \
	tests/models/test_api.py tests/models/test_scoring.py tests/facts/test_rules.py tests/contamination/test_layouts.py
SAMPLE := lib/ravenry/sample
SAMPLE_TEXTS := --prompts $(SAMPLE)/prompts.txt $(patsubst %,--generations $(SAMPLE)/%.txt,5-gram 2-gram held-out)

.NOTPARALLEL:
.PHONY: help install demo explore audit-demo test test-cluster test-llama test-lengthy test-install test-spark-versions
.PHONY: test-floors docs pictures lint format bench wheel constraints java spacy-model clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-20s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

install: $(VENV)/.with-dev $(VENV)/.warm spacy-model ## Create .venv with everything the tests need

demo: $(VENV)/.with-spark java ## Run the novelty audit on the bundled sample
	@$(BIN)/ravenry demo --out out/demo

explore: $(VENV)/.with-spark $(VENV)/.with-explorer java ## Open the explorer on the bundled sample; ARGS goes to `serve`
	@$(BIN)/ravenry index --corpus $(SAMPLE)/corpus.jsonl --out out/explore/index
	@$(BIN)/ravenry trace --index out/explore/index $(SAMPLE_TEXTS) --out out/explore/trace
	@$(BIN)/ravenry novelty --index out/explore/index $(SAMPLE_TEXTS) --out out/explore/novelty
	@$(BIN)/ravenry serve --index out/explore/index --example $(SAMPLE)/example.txt out/explore/trace out/explore/novelty $(ARGS)

audit-demo: install ## Run every audit on bundled data, with two small models
	@$(BIN)/ravenry audit --config conf/audit-demo.yaml --out out/audit-demo

# Idle threads of the numerical libraries must not spin while the other process needs the core.
test: install ## Run the tests in WORKERS processes; ARGS goes to pytest
	OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile $(ARGS)

test-cluster: install ## Run the jobs on a standalone cluster, through Spark Connect and on S3 (Linux only)
	@sh scripts/ensure-cluster-tools.sh $(VENV)
	$(BIN)/pytest tests/cluster $(ARGS)

test-llama: install ## Install llama.cpp's server, start it with a small model, and run the commands against it
	@sh scripts/ensure-llama.sh $(VENV)
	$(BIN)/pytest -m lengthy tests/models/test_llama_cpp.py $(ARGS)

test-lengthy: install ## Run the slow tests that `test` leaves out, and all of the cluster's (Linux only)
	@sh scripts/ensure-llama.sh $(VENV)
	$(BIN)/pytest -m lengthy $(ARGS)
	$(MAKE) test-cluster ARGS="-m '' $(ARGS)"

test-install: install ## Install from the wheel, a git URL, a clone and a packed environment, and run each
	$(BIN)/pytest tests/install $(ARGS)

test-spark-versions: install $(addprefix test-spark-,$(SPARK_VERSIONS)) ## Run the core tests on each of SPARK_VERSIONS

test-floors: install ## Run the core tests on OLDEST_PYTHON, with the oldest versions that pyproject.toml allows
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(OLDEST_PYTHON) build/floors
	UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --python build/floors --resolution lowest-direct -e ".[$(USERS_EXTRAS)]"
	UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --python build/floors pytest hypothesis playwright psutil
	sh scripts/ensure-java.sh build/floors
	build/floors/bin/pytest $(FLOOR_TESTS) $(ARGS)

# That Spark goes before the environment's own on the path.
test-spark-%: build/spark-%/pyspark
	PYTHONPATH=$(CURDIR)/build/spark-$* $(BIN)/python -c 'import pyspark; assert pyspark.__version__ == "$*"'
	env -u SPARK_HOME PYTHONPATH=$(CURDIR)/build/spark-$* $(BIN)/pytest -m "" $(CORE_TESTS) $(ARGS)

.PRECIOUS: build/spark-%/pyspark
build/spark-%/pyspark:
	$(BIN)/python -m pip install --quiet --no-warn-conflicts --target $(@D) pyspark==$*

lint: $(VENV)/.with-dev ## Run the linter, the type checker and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.with-dev ## Format the code, and write the stub of keyword arguments
	$(BIN)/python scripts/make_keywords.py
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(VENV)/.with-docs ## Write docs/reference from the code, and build the manual into build/docs
	$(BIN)/python scripts/make_reference.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo "Manual: build/docs/index.html"

pictures: install ## Take the pictures in docs/images again; it needs Chromium
	$(BIN)/python scripts/make_pictures.py

bench: $(VENV)/.with-bench $(VENV)/.warm spacy-model ## Run the benchmarks; ARGS names some of them
	$(BIN)/python -m benchmarks $(ARGS)

wheel: $(BIN)/python ## Build the wheel into dist/
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

constraints: $(VENV)/.with-dev $(VENV)/.with-bench ## Pin what is installed now
	$(BIN)/python -m pip list --format=freeze \
		$(addprefix --exclude ,ravenry pip setuptools uv en_core_web_sm) > constraints.txt

java: $(BIN)/python
	@sh scripts/ensure-java.sh $(VENV)

# Only the syntax audit needs it, so the rest stays usable if it cannot be had.
spacy-model:
	-@sh scripts/ensure-spacy-model.sh $(VENV)

clean: ## Remove build output and caches, but not .venv
	rm -rf build dist out/demo out/explore out/audit-demo .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find lib tests benchmarks -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "ravenry needs Python 3.10 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

# Nothing depends on this step but speed, so it may fail.
$(VENV)/.warm: pyproject.toml constraints.txt | java
	@echo "Compiling the kernels and preparing Spark for quick starts."
	-@$(BIN)/ravenry warm 2>/dev/null && touch $@

$(VENV)/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ravenry[$*] into $(VENV). The first time takes a few minutes."
	@sh scripts/install.sh $(VENV) $*
	@touch $@
