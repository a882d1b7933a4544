# SPDX-License-Identifier: GPL-2.0
O ?= ../../build/bench
CFLAGS ?= -O2 -g

$(O)/rawverbs: rawverbs.c
	mkdir -p $(O)
	$(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -o $@ $< -lrdmacm -libverbs
