// SPDX-License-Identifier: GPL-2.0
/*
 * What a job holds: its layout, its pages, their charge to the budget, and its times.
 */
#include "job.h"

int svcrdma_job_reserve(struct svcrdma_job *job, const struct rpcrdma_header *header)
{
	u32 capacity = svcrdma_layout_capacity(header);

	if (capacity <= job->capacity)
		return 0;
	capacity = roundup_pow_of_two(capacity);
	kvfree(job->layout.moves);
	job->layout.moves = kvmalloc_array(capacity, sizeof(*job->layout.moves), GFP_KERNEL);
	job->capacity = job->layout.moves ? capacity : 0;
	return job->layout.moves ? 0 : -ENOMEM;
}

/* When its RDMA Writes have completed. With none, when it is posted: few Sends are signalled. */
void svcrdma_job_count_sent(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	ktime_t now;

	lockdep_assert_held(&conn->mutex);
	if (!job->served_at)
		return;
	now = ktime_get();
	rpcrdma_stats_add_time(&conn->stats, RPCRDMA_PHASE_SEND, now - job->served_at);
	rpcrdma_stats_add_time(&conn->stats, RPCRDMA_PHASE_TOTAL, now - job->call_began);
	job->served_at = 0;
}

void svcrdma_job_put_pages(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	rpcrdma_pages_put(&job->pages);
	svcrdma_budget_return(&conn->client->share, job->charge);
	job->charge = 0;
}

void svcrdma_job_free(struct svcrdma_conn *conn, struct svcrdma_job *job)
{
	svcrdma_job_put_pages(conn, job);
	rpcrdma_pages_free(&job->pages);
	kvfree(job->layout.moves);
	job->pages = (struct rpcrdma_pages){};
	job->layout.moves = NULL;
	job->capacity = 0;
}
