/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_DRAIN_H
#define SVCRDMA_DRAIN_H

#include "conn.h"

/* Documentation/ABI/procfs-rpcrdma lists the errors. */
int svcrdma_drain_begin(const char *device, u32 port);
int svcrdma_drain_end(const char *device, u32 port);
void svcrdma_drain_show(struct seq_file *seq);

bool svcrdma_drain_covers(struct rdma_cm_id *id, const struct rdma_conn_param *request);
/* For a connection that has just been listed. */
void svcrdma_drain_check(struct svcrdma_conn *conn);

#endif
