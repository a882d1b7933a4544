/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times that both modules keep of their calls, and that the tool reads.
 */
#ifndef RPCRDMA_HISTOGRAM_H
#define RPCRDMA_HISTOGRAM_H

#include <linux/kernel.h>

/* The first bucket ends at 8 us, and each further one at twice the last. The last has no end. */
#define RPCRDMA_BUCKETS			24
#define RPCRDMA_FIRST_BUCKET_SHIFT	3

struct rpcrdma_histogram {
	u64 sum_us;
	u64 counts[RPCRDMA_BUCKETS];
};

/* Documentation/ABI/procfs-rpcrdma says what each covers. */
enum rpcrdma_phase {
	RPCRDMA_PHASE_TOTAL,
	RPCRDMA_PHASE_WAIT,		/* these three on the client */
	RPCRDMA_PHASE_ROUND_TRIP,
	RPCRDMA_PHASE_PATH,
	RPCRDMA_PHASE_PULL,		/* these four on the server */
	RPCRDMA_PHASE_QUEUE,
	RPCRDMA_PHASE_SERVICE,
	RPCRDMA_PHASE_SEND,
	RPCRDMA_PHASES
};

static inline const char *rpcrdma_phase_name(enum rpcrdma_phase phase)
{
	static const char *const names[RPCRDMA_PHASES] = {
		"total", "wait", "round_trip", "path", "pull", "queue", "service", "send",
	};

	return names[phase];
}

#endif
