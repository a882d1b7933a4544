/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An input is one RPC-over-RDMA message. Its last bytes also steer the scenario,
 * but stay in the message, so that any message from the wire is an input as it is.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "fake.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);

/* The @nth byte from the end, starting with 1. */
static inline u8 fuzz_control(const u8 *data, size_t size, u32 nth)
{
	return nth <= size ? data[size - nth] : 0;
}

#endif
