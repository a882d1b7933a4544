# SPDX-License-Identifier: GPL-2.0
# The project's commands. The kernel's build system reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build
# Debian's interpreter, whatever is first on PATH: the tests use Debian's Python packages.
PYTHON := /usr/bin/python3 -B
PYTEST := $(PYTHON) -m pytest --verbose

.PHONY: all modules tools clean demo lint check check-full fuzz coverage bench help

all: modules tools ## build the modules and the tool

modules: ## build both modules for the running kernel, or for the headers in KDIR=
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install linux-headers-$$(uname -r), or name others with KDIR=."; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools: ## build the administrator's tool, build/bin/rpcrdmactl
	$(MAKE) -C tools/rpcrdmactl

clean: ## remove what building left in this tree
	find . -name .git -prune -o \( $(foreach name,$(GENERATED),-name '$(name)' -o) -false \) \
		-prune -exec rm -rf {} +

clean: GENERATED = $(notdir $(patsubst %/,%,$(shell grep -v '^\#' .gitignore)))

demo: ## boot two guests, copy data over RDMA, break the connection, watch it recover
	@tools/install-deps demo
	@$(PYTHON) tests/vm/demo.py $(ARGS)

lint: ## run checkpatch, sparse, W=1, flake8 and shellcheck, and check the layers
	@tools/install-deps check
	$(PYTEST) tests/test_lint.py tests/test_layers.py $(ARGS)

check: ## run lint, the unit tests and a spread of the VM tests; ARGS= goes to pytest
	@tools/install-deps check
	$(PYTEST) --numprocesses 2 --dist loadgroup $(ARGS)

check-full: ## the same, with every VM test on every kernel and in every pairing
	@tools/install-deps full
	$(PYTEST) --full $(ARGS)

fuzz: ## run each fuzzer for SECONDS=, ten minutes by default
	@tools/install-deps check
	RPCRDMA_FUZZ_SECONDS=$(or $(SECONDS),600) $(PYTEST) tests/test_fuzz.py $(ARGS)

coverage: ## run the sanitized kernel's suites, and measure each module's line coverage
	@tools/install-deps full
	rm -rf build/coverage
	$(PYTEST) tests/vm --full --kernel sanitized --coverage build/coverage $(ARGS)

bench: ## measure our modules beside the in-tree one; ARGS=--help lists the options
	@tools/install-deps bench
	@PYTHONPATH=tests/vm $(PYTHON) tests/bench/bench.py $(ARGS)

include packaging/packaging.mk

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
