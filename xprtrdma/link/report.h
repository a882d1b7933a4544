/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_REPORT_H
#define XPRTRDMA_LINK_REPORT_H

#include "link.h"

/* From a path's worker. */
void xprtrdma_report_idle(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_report_attempt(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_report_connected(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_report_end(struct xprtrdma_link *link, struct xprtrdma_path *path,
			 const struct rpcrdma_cause *cause);

/* From either's. */
void xprtrdma_report_tcp(struct xprtrdma_link *link);
void xprtrdma_report_open(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_report_swap(struct xprtrdma_link *link);
void xprtrdma_report_forget_spare(struct xprtrdma_link *link);

void xprtrdma_report_poison(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst);
void xprtrdma_report_refusal(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, u32 error);
void xprtrdma_report_unmappable(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error);
void xprtrdma_report_gpu_failure(struct xprtrdma_conn *conn, const struct rpc_rqst *rqst, int error);

#endif
