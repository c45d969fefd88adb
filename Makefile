PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
LANGUAGES := en zh
# The two builds share one run of the gallery.
.NOTPARALLEL:
# The releases that `make oracles` and `make record` work on, such as RELEASES="2.6 3.3". Default: all.
RELEASES ?=
# What is installed. To build the site and nothing else: make html EXTRAS=docs
EXTRAS ?= dev,docs

.PHONY: all conform html $(LANGUAGES:%=html-%) test libraries lint oracles record generated sweep mistakes bench gpu serve clean help

all: conform html ## Run the conformance suite and build the site (the default)
	@echo "Open $(CURDIR)/build/html/index.html"

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fluidbridge needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	@touch $@

conform: $(READY) ## Check the reference and the recordings against every clause
	$(BIN)/paddle-conform run

html: $(LANGUAGES:%=html-%) ## Build the site into build/html
	cp docs/_templates/entry.html build/html/index.html

# Sphinx warns about a page only when it reads it. So after a build that did not pass, it reads all
# pages again. It always writes all of them, which checks the links to a page that has changed.
$(LANGUAGES:%=html-%): html-%: $(READY)
	fresh=$$(rm build/doctrees/$*/passed 2>/dev/null || echo --fresh-env); \
	FLUIDBRIDGE_LANGUAGE=$* $(BIN)/sphinx-build --quiet --fail-on-warning --write-all $$fresh \
		--doctree-dir build/doctrees/$* . build/html/$*
	@touch build/doctrees/$*/passed

test: $(READY) ## Run all tests, with a live run on Paddle 3.3.1
	$(BIN)/python -m paddle_conform.oracles --if-available 3.3.1
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# timm stays off the path: PyPI's torchvision does not load beside a CPU build of torch, and other
# libraries would try to import it.
libraries: $(READY) ## Install Accelerate, Lightning, Transformers, timm and Flax for `make test`
	$(BIN)/python -m pip install --quiet --editable ".[dev,flax,libraries]"
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/timm \
		"timm~=1.0.32" "torchvision==0.28.*"

lint: $(READY) ## Run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy reference_impl/benchmarks migration/benchmarks
	$(BIN)/mypy migration/proof/record.py migration/proof/generated migration/proof/sweep

oracles: $(READY) ## Install real Paddle: RELEASES="2.6 3.3", or all (about 20 GB, in your cache folder)
	$(BIN)/python -m paddle_conform.oracles $(RELEASES)

record: oracles ## Record the cases and the examples on those releases
	for release in $$($(BIN)/python -m paddle_conform.oracles --list $(RELEASES)); do \
		$(BIN)/paddle-conform record --python $$release || exit; \
	done
	PYTHONPATH=docs/_ext $(BIN)/python -m fluidbridge_docs.examples $(RELEASES)
ifeq ($(RELEASES),)
	$(BIN)/paddle-conform record --adapter paddle_conform.pytorch_adapter:PyTorch
	PYTHONPATH=migration $(BIN)/python -m proof.record
	PYTHONPATH=docs/_ext $(BIN)/python -m fluidbridge_docs.first_example
endif

# These need only the releases that the migration goes from and to.
generated sweep: RELEASES = 1.7 1.8 2.0 2.6 3.3

generated: oracles ## Run 1,000 generated programs before and after their migration
	PYTHONPATH=migration $(BIN)/python -m proof.generated --count 1000 --shrink

sweep: oracles ## Run generated calls of every mapping row before and after their migration
	PYTHONPATH=migration $(BIN)/python -m proof.sweep

mistakes: RELEASES = 3.3
mistakes: oracles ## Plant mistakes in training scripts, and see which of them compare catches and locates
	PYTHONPATH=migration $(BIN)/python -m proof.mistakes

bench: $(READY) ## Time the reference against torch, the migration against Paddle's tool, and compare
	$(BIN)/python reference_impl/benchmarks/bench_clipping.py
	$(BIN)/python reference_impl/benchmarks/bench_sync_batch_norm.py
	$(BIN)/python migration/benchmarks/bench_migrate.py
	$(BIN)/python migration/benchmarks/bench_compare.py

gpu: ## Run every CUDA test and benchmark with this machine's own Python, torch and pytest
	$(PYTHON) reference_impl/benchmarks/on_gpu.py

serve: html ## Serve the site on http://127.0.0.1:8000
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory build/html 8000

clean: ## Remove the built site, and the gallery's cached runs
	rm -rf build docs/gallery

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-9s %s\n", $$1, $$2}'
