// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that a job holds: its layout, its pages, and their charge to the budget.
 */
#include "job.h"

int svcrdma_job_reserve(struct svcrdma_job *job, const struct rpcrdma_header *header)
{
	u32 capacity = roundup_pow_of_two(svcrdma_layout_capacity(header));

	if (capacity <= job->capacity)
		return 0;
	kvfree(job->layout.moves);
	job->layout.moves = kvmalloc_array(capacity, sizeof(*job->layout.moves), GFP_KERNEL);
	job->capacity = job->layout.moves ? capacity : 0;
	return job->layout.moves ? 0 : -ENOMEM;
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
}
