# SPDX-License-Identifier: GPL-2.0
O ?= ../../build
CFLAGS ?= -O2 -g
# sparse cannot parse the variable-length array in regexec()'s prototype.
SPARSE := sparse -Wsparse-error -D__STDC_NO_VLA__

SOURCES := $(wildcard *.c */*.c)
COMMON := $(addprefix ../../common/,cause.c cm_event.c handshake.c wire.c)
HEADERS := $(wildcard */*.h ../include/linux/*.h ../../include/rpcrdma/*.h)
OBJECTS := $(SOURCES:%.c=$(O)/rpcrdmactl/%.o) $(COMMON:../../%.c=$(O)/rpcrdmactl/%.o)
FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -I. -I../include -I../../include
LIBRARIES := -lrdmacm -libverbs -ljson-c -lanl -pthread

$(O)/bin/rpcrdmactl: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(O)/rpcrdmactl/%.o: %.c $(HEADERS) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/rpcrdmactl/common/%.o: ../../common/%.c $(HEADERS) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: lint
lint:
	$(CC) $(FLAGS) -Werror -fsyntax-only $(SOURCES) $(COMMON)
	for source in $(SOURCES) $(COMMON); do $(SPARSE) $(FLAGS) $$source || exit; done
