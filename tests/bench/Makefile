# SPDX-License-Identifier: GPL-2.0
O ?= ../../build/bench
CFLAGS ?= -O2 -g
COMPILE := $(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS)

all: $(O)/rawverbs $(O)/tally.so

$(O)/rawverbs: rawverbs.c
	mkdir -p $(O)
	$(COMPILE) -o $@ $< -lrdmacm -libverbs

$(O)/tally.so: tally.c plugin.h
	mkdir -p $(O)
	$(COMPILE) -Wno-unused-parameter -shared -fPIC -o $@ $<
