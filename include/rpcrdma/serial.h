/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers that count up and wrap: those of work requests, and a lineage's generations.
 */
#ifndef RPCRDMA_SERIAL_H
#define RPCRDMA_SERIAL_H

#include <linux/kernel.h>

static inline bool rpcrdma_serial_is_later(u32 serial, u32 other)
{
	return (s32)(serial - other) > 0;
}

#endif
