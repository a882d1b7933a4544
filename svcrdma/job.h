/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_JOB_H
#define SVCRDMA_JOB_H

#include <rpcrdma/buffer.h>
#include <rpcrdma/pages.h>

#include "conn.h"
#include "layout.h"

/* The RDMA Reads of a call, or the RDMA Writes and Send of a reply. */
struct svcrdma_job {
	struct svcrdma_work work;	/* on the backlog, then posted */
	struct xdr_buf message;
	struct rpcrdma_pages pages;	/* keeps the message's memory alive */
	u32 charge;			/* to the budget, for as long as it has those */
	struct svcrdma_layout layout;
	u32 capacity;			/* of the layout */
	u32 next_move;
	u32 moved;			/* bytes of it that are posted */
	struct rpcrdma_buffer *send;	/* NULL for a call */
	bool invalidates;
	u32 handle;
	ktime_t call_began, served_at;	/* for a reply; @served_at is zero once it is counted */
};

int svcrdma_job_reserve(struct svcrdma_job *job, const struct rpcrdma_header *header);
void svcrdma_job_count_sent(struct svcrdma_conn *conn, struct svcrdma_job *job);
void svcrdma_job_put_pages(struct svcrdma_conn *conn, struct svcrdma_job *job);
void svcrdma_job_free(struct svcrdma_conn *conn, struct svcrdma_job *job);

#endif
