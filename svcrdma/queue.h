/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_QUEUE_H
#define SVCRDMA_QUEUE_H

#include "job.h"

/* A failure comes back as a fault. */
int svcrdma_queue_prealloc(struct svcrdma_conn *conn);
void svcrdma_queue_submit(struct svcrdma_conn *conn, struct svcrdma_job *job);
void svcrdma_queue_probe(struct svcrdma_conn *conn);

#endif
