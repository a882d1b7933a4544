# SPDX-License-Identifier: GPL-2.0
# Builds the modules' own sources against the stand-ins in kernel/ and the adapter in device/.
O ?= ../../build/fakeverbs
ROOT := ../..
PAGE_SIZE ?= 4096
CLANG ?= clang-14
CFLAGS ?= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# All but loading, files in /proc, NFS itself, sockets, listening and watching network devices.
LEFT_OUT := %/main svcrdma/report %/status %/common %.mod common/history common/log common/module \
	xprtrdma/link/changes xprtrdma/link/dentries \
	xprtrdma/link/mounts xprtrdma/link/session xprtrdma/link/siblings \
	xprtrdma/rails/control xprtrdma/conn/socket svcrdma/control svcrdma/listener svcrdma/mtu svcrdma/transport
module = $(filter-out $(LEFT_OUT),$(patsubst $(ROOT)/%.c,%,$(wildcard $(ROOT)/$(1)/*.c)))
COMMON := $(call module,common)
CLIENT := $(call module,xprtrdma/*)
SERVER := $(call module,svcrdma)
FAKE := $(basename $(wildcard kernel/*.c device/*.c)) fake message

SOURCES := $(patsubst %,$(ROOT)/%.c,$(COMMON) $(CLIENT) $(SERVER))
HEADERS := $(wildcard *.h */*.h $(ROOT)/include/rpcrdma/*.h $(ROOT)/xprtrdma/*/*.h $(ROOT)/svcrdma/*.h \
	$(ROOT)/tools/include/linux/*.h)
# Every source starts with kernel/all.h, so the kernel headers that it names can be empty.
EMPTY := $(addprefix $(O)/include/,$(filter-out linux/errno.h linux/kernel.h linux/types.h, \
	$(sort $(shell sed -nE 's,^.include <((linux|net|rdma|trace|uapi)/.*)>,\1,p' $(SOURCES) $(HEADERS)))))
COMPILE := $(CLANG) -std=gnu11 -D_GNU_SOURCE -Wall -Werror -Wno-missing-braces -fno-strict-aliasing \
	-I. -Ikernel -I$(O)/include -I$(ROOT) -I$(ROOT)/include -I$(ROOT)/xprtrdma -I$(ROOT)/tools/include \
	-DPAGE_SIZE=$(PAGE_SIZE)UL '-DEXPORT_SYMBOL_GPL(name)=' -include kernel/all.h $(CFLAGS)

PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard test_*.c fuzz_*.c))
objects = $(patsubst %,$(O)/%.o,$(1))

all: $(PROGRAMS)

$(EMPTY):
	mkdir -p $(@D)
	touch $@

# Only the modules' code guides the fuzzers.
$(call objects,$(COMMON) $(CLIENT) $(SERVER)): $(O)/%.o: $(ROOT)/%.c $(HEADERS) Makefile | $(EMPTY)
	mkdir -p $(@D)
	$(COMPILE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(O)/%.o: %.c $(HEADERS) Makefile | $(EMPTY)
	mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(filter $(O)/test_client% $(O)/fuzz_client%,$(PROGRAMS)): \
	$(call objects,$(CLIENT) client responder admin nfsd socket)
$(filter $(O)/test_server% $(O)/fuzz_server,$(PROGRAMS)): $(call objects,$(SERVER) server requester)

$(PROGRAMS): %: %.o $(call objects,$(COMMON) $(FAKE))
	$(CLANG) $(CFLAGS) -o $@ $^ $(if $(filter fuzz_%,$(@F)),-fsanitize=fuzzer,-lcmocka)
