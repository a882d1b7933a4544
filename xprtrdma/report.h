/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_REPORT_H
#define XPRTRDMA_REPORT_H

#include "conn.h"

void xprtrdma_report_init(struct xprtrdma_link *link);
void xprtrdma_report_step(struct xprtrdma_link *link, enum xprtrdma_event event,
			  enum xprtrdma_state next);
void xprtrdma_report_open(struct xprtrdma_conn *conn);
void xprtrdma_report_end(struct xprtrdma_conn *conn, u32 calls);
void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst);
void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error);
void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error);
void xprtrdma_report_mountstats(struct rpc_xprt *xprt, struct seq_file *seq);

#endif
