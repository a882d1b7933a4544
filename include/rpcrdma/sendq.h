/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Room in a Send Queue. A work request keeps its place until it, or a later one,
 * has a signalled completion.
 *
 * The owner serialises access, and posts in the order in which it counts.
 */
#ifndef RPCRDMA_SENDQ_H
#define RPCRDMA_SENDQ_H

#include <rpcrdma/serial.h>

/* At most this many requests wait for a later one to be signalled. */
#define RPCRDMA_SIGNAL_INTERVAL	16U

/* Apart from depth, these are serial numbers of work requests, and wrap. */
struct rpcrdma_sendq {
	u32 depth;
	u32 posted;
	u32 signalled;
	u32 completed;
};

static inline u32 rpcrdma_sendq_room(const struct rpcrdma_sendq *sendq)
{
	return sendq->depth - (sendq->posted - sendq->completed);
}

/* Counts @requests more, and returns the serial number of the last. */
static inline u32 rpcrdma_sendq_post(struct rpcrdma_sendq *sendq, u32 requests)
{
	return sendq->posted += requests;
}

/* Decides whether the request counted last is signalled. */
static inline bool rpcrdma_sendq_signal(struct rpcrdma_sendq *sendq, bool wanted)
{
	if (!wanted && sendq->posted - sendq->signalled < RPCRDMA_SIGNAL_INTERVAL)
		return false;
	sendq->signalled = sendq->posted;
	return true;
}

static inline bool rpcrdma_sendq_is_complete(const struct rpcrdma_sendq *sendq, u32 serial)
{
	return !rpcrdma_serial_is_later(serial, sendq->completed);
}

/* Returns false for a completion that has been seen before. */
static inline bool rpcrdma_sendq_complete(struct rpcrdma_sendq *sendq, u32 serial)
{
	if (rpcrdma_sendq_is_complete(sendq, serial))
		return false;
	sendq->completed = serial;
	return true;
}

#endif
