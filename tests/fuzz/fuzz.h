/* SPDX-License-Identifier: GPL-2.0 */
/* What libFuzzer calls, and the choices that a target makes from its input. */
#ifndef FUZZ_H
#define FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <linux/kernel.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Reads the input backwards and leaves it whole, so that a plain message is a valid seed. */
struct choices {
	const u8 *data;
	size_t left;
};

static inline u32 choose(struct choices *choices, int bytes)
{
	u32 value = 0;

	while (bytes-- && choices->left)
		value = value << 8 | choices->data[--choices->left];
	return value;
}

#endif
