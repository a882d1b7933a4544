/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_REPORT_H
#define SVCRDMA_REPORT_H

#include <rpcrdma/wire.h>

#include "conn.h"

int svcrdma_report_start(void);
void svcrdma_report_stop(void);

/* From the connection's worker. */
void svcrdma_report_open(struct svcrdma_conn *conn);
void svcrdma_report_end(struct svcrdma_conn *conn, enum svcrdma_state state,
			const struct rpcrdma_cause *cause, u32 calls);

void svcrdma_report_rejected(const struct rdma_cm_id *id, struct rpcrdma_cause cause);
void svcrdma_report_insecure(const struct svcrdma_conn *conn);
void svcrdma_report_unkept(const struct svcrdma_conn *conn, int error);
void svcrdma_report_listener(const struct svc_xprt *listener, bool listening);
const char *svcrdma_report_procedure(const struct rpcrdma_header *header);

#endif
