# SPDX-License-Identifier: GPL-2.0
# Builds the modules' own policy and parsing sources against the stand-in headers in linux/
# and tools/include/.
O ?= ../../build/unit
ROOT := ../..
PAGE_SIZE ?= 4096
CFLAGS ?= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

SOURCES := $(addprefix $(ROOT)/,svcrdma/layout.c $(addprefix xprtrdma/,link/roles.c link/suspect.c \
	path/backoff.c path/fsm.c path/patience.c rails/health.c rails/rails.c conn/pending.c \
	rdma/plan.c))
COMMON := $(patsubst %,$(O)/common/%.o,cause cm_event features handshake lineage stall wire)
MODEL := $(wildcard model/*.c)
STORM := $(wildcard storm/*.c)
HEADERS := $(wildcard *.h */*.h $(ROOT)/include/rpcrdma/*.h $(ROOT)/tools/include/linux/*.h) \
	$(wildcard $(ROOT)/xprtrdma/*/*.h) $(SOURCES:.c=.h)
COMPILE := $(CC) -std=gnu11 -Wall -Werror -DPAGE_SIZE=$(PAGE_SIZE)UL -I. -I$(ROOT) -I$(ROOT)/include \
	-I$(ROOT)/xprtrdma -I$(ROOT)/tools/include $(CFLAGS) \
	-DDOCUMENTATION='"$(abspath $(ROOT))/Documentation"'
OBJECTS := $(addprefix $(O)/,$(notdir $(SOURCES:.c=.o)))
MODEL_OBJECTS := $(addprefix $(O)/,$(notdir $(MODEL:.c=.o)))
STORM_OBJECTS := $(addprefix $(O)/,$(notdir $(STORM:.c=.o)))

vpath %.c storm model $(sort $(dir $(SOURCES)))

all: $(patsubst %.c,$(O)/%,$(wildcard test_*.c))

$(O)/test_exploration $(O)/test_mutants: $(MODEL_OBJECTS)
$(O)/test_storm: $(STORM_OBJECTS)

$(OBJECTS) $(MODEL_OBJECTS) $(STORM_OBJECTS): $(O)/%.o: %.c $(HEADERS) Makefile
	mkdir -p $(O)
	$(COMPILE) -c -o $@ $<

$(COMMON): $(O)/%.o: $(ROOT)/%.c $(HEADERS) Makefile
	mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(O)/test_%: test_%.c $(OBJECTS) $(COMMON)
	$(COMPILE) -o $@ $^ -lcmocka
