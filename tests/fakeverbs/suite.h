/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, and what the tests of both sides go through. */
#ifndef SUITE_H
#define SUITE_H

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "message.h"

#define for_each_adapter(adapter) \
	for (const struct fake_adapter *adapter = fake_adapters;	\
	     adapter < fake_adapters + FAKE_ADAPTERS; adapter++)

#define for_each_protocol(protocol) \
	for (enum fake_protocol protocol = 0; protocol < FAKE_PROTOCOLS; protocol++)

#define describe(...) snprintf(fake.scenario, sizeof(fake.scenario), __VA_ARGS__)

/* Around the edges of words, pages and thresholds. */
static const u32 payload_sizes[] = {
	0, 1, 700, 3900, 3973, 4096, 4097, 8190, 20300, 20480, 65539, 300001, MIB - 1, MIB,
};

static const u32 page_bases[] = { 0, 1, 4095, 4096 + 512 };

/* One RPC for each way of travelling, each with a ragged start and end. */
static const struct shape each_shape[] = {
	{ 100, 200 },
	{ 9001, 0, 300 },
	{ 0, 9002, 300 },
	{ 9003, 0, 300, .whole = true },
	{ 0, 9001, 300, .whole = true },
	{ 9002, 9003, 300, .synchronous = true },
};

/*
 * Runs @scenario with the first operation of one kind failing, then the second, and
 * so on until one run has none left to fail. Returns how many runs had their fault.
 */
static inline u32 fail_each(enum fake_fault fault, const struct fake_adapter *adapter,
			    void (*scenario)(const struct fake_adapter *, enum fake_fault, u32))
{
	for (u32 nth = 1;; nth++) {
		scenario(adapter, fault, nth);
		if (!fake.struck[fault]) {
			print_message("%u failed in turn on the %s adapter\n", nth - 1, adapter->name);
			return nth - 1;
		}
	}
}

#endif
