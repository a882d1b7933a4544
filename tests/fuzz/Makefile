# SPDX-License-Identifier: GPL-2.0
# Builds libFuzzer programs from the modules' and the tool's own parsing sources.
O ?= ../../build/fuzz
ROOT := ../..
TOOL := $(ROOT)/tools/rpcrdmactl
CLANG ?= clang-14
CFLAGS ?= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

HEADERS := $(wildcard *.h $(ROOT)/include/rpcrdma/*.h $(ROOT)/tools/include/linux/*.h $(TOOL)/*/*.h) \
	$(ROOT)/svcrdma/layout.h
COMPILE := $(CLANG) -std=gnu11 -D_GNU_SOURCE -Wall -Werror -I$(ROOT) -I$(ROOT)/include \
	-I$(ROOT)/tools/include -I$(TOOL) $(CFLAGS)
EXPLAIN := advice cause causes cm_event doc fail machine text \
	$(filter-out explain,$(basename $(notdir $(wildcard $(TOOL)/explain/*.c))))

# The tool's event.c is meant, and the shared lineage.c.
vpath %.c $(addprefix $(TOOL)/,base causes explain) $(ROOT)/common $(ROOT)/svcrdma

PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard fuzz_*.c))

all: $(PROGRAMS)

$(O)/fuzz_handshake: $(O)/features.o $(O)/handshake.o $(O)/lineage.o
$(O)/fuzz_layout: $(O)/layout.o $(O)/wire.o
$(O)/fuzz_explain: $(EXPLAIN:%=$(O)/%.o)
$(O)/fuzz_explain: LIBRARIES := -libverbs -ljson-c
# It makes several comparisons for each byte, and what it looks for is in the dictionary.
$(O)/scanner.o: COVERAGE := -fno-sanitize-coverage=trace-cmp

$(PROGRAMS): %: %.o
	$(COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(O)/%.o: %.c $(HEADERS) Makefile
	@mkdir -p $(O)
	$(COMPILE) -fsanitize=fuzzer-no-link $(COVERAGE) -c -o $@ $<
