# SPDX-License-Identifier: GPL-2.0
# The project's commands. The kernel's build system reads Kbuild, not this file.

KERNEL ?= running
KDIR ?= /lib/modules/$(shell uname -r)/build
# Debian's interpreter, whatever is first on PATH: the tests use Debian's Python packages.
PYTHON := /usr/bin/python3 -B
PYTEST := $(PYTHON) -m pytest --verbose
# Installs what a target lacks, and runs its command on Debian 12 whatever this host is.
WITH := tools/in-debian

.PHONY: all modules tools clean demo lint check check-full soak check-kernel fuzz coverage bench help

all: modules tools ## build the modules and the tool

modules: ## build both modules for the running kernel, or for KDIR=; OFED_DIR= names an OFED
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install linux-headers-$$(uname -r) or kernel-devel, or name others with KDIR=."; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools: ## build the administrator's tool, build/bin/rpcrdmactl
	$(MAKE) -C tools/rpcrdmactl

clean: ## remove what building left in this tree
	rm -rf kbuild/generated
	find . -name .git -prune -o \( $(foreach name,$(GENERATED),-name '$(name)' -o) -false \) \
		-prune -exec rm -rf {} +

clean: GENERATED = $(notdir $(patsubst %/,%,$(shell grep -v '^\#\|generated' .gitignore)))

demo: ## boot two guests, copy data over RDMA, break the connection, watch it recover
	@$(WITH) demo $(PYTHON) tests/vm/demo.py $(ARGS)

lint: ## run checkpatch, sparse, W=1, flake8 and shellcheck, and check the layers
	$(WITH) check $(PYTEST) tests/test_lint.py tests/test_layers.py $(ARGS)

check: ## run lint, the unit tests and a spread of the VM tests; ARGS= goes to pytest
	$(WITH) check $(PYTEST) --numprocesses 2 --dist loadgroup $(ARGS)

check-full: ## the same, with every configuration; it resumes, and ARGS=--left shows what is left
	$(WITH) full $(PYTEST) --full --resume $(ARGS)

soak: ## inject 10,000 random faults under verified I/O; it resumes too
	RPCRDMA_SOAK_FAULTS=$${RPCRDMA_SOAK_FAULTS:-625} $(WITH) check $(PYTEST) --full --resume -s \
		--nfs 3 --nfs 4.2 tests/vm/stress/test_soak.py $(ARGS)

check-kernel: ## run the data and recovery suites on KERNEL=running, or on a kernel's folder
	RPCRDMA_KERNEL="$(KERNEL)" $(WITH) check $(PYTEST) --full --kernel own \
		tests/vm/data tests/vm/recovery tests/vm/tool $(ARGS)

fuzz: ## run each fuzzer for SECONDS=, ten minutes by default
	RPCRDMA_FUZZ_SECONDS=$(or $(SECONDS),600) $(WITH) check $(PYTEST) tests/test_fuzz.py $(ARGS)

coverage: ## run the sanitized kernel's suites, and measure each module's line coverage
	rm -rf build/coverage
	$(WITH) full $(PYTEST) tests/vm --full --kernel sanitized --coverage build/coverage $(ARGS)

bench: ## measure our modules beside the in-tree one; ARGS=--help lists the options
	@PYTHONPATH=tests/vm $(WITH) bench $(PYTHON) tests/bench/bench.py $(ARGS)

include packaging/packaging.mk

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
