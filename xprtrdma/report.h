/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_REPORT_H
#define XPRTRDMA_REPORT_H

#include "conn.h"

int xprtrdma_report_start(void);
void xprtrdma_report_stop(void);

/* From the link's worker. */
void xprtrdma_report_step(struct xprtrdma_link *link, enum xprtrdma_event event,
			  enum xprtrdma_state next);
void xprtrdma_report_open(struct xprtrdma_conn *conn);
void xprtrdma_report_no_attempt(struct xprtrdma_link *link);
void xprtrdma_report_end(struct xprtrdma_conn *conn);

void xprtrdma_report_rail(const struct xprtrdma_route *route, const struct rpcrdma_cause *cause);
void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst);
void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error);
void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error);

#endif
