# SPDX-License-Identifier: GPL-2.0
O ?= ../../build/peer
CFLAGS ?= -O2 -g
SOURCES := main.c text.c connection.c memory.c work.c forward.c

$(O)/peer: $(SOURCES) peer.h Makefile
	mkdir -p $(O)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror $(CFLAGS) -o $@ $(SOURCES) \
		-lrdmacm -libverbs
