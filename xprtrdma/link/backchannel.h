/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_BACKCHANNEL_H
#define XPRTRDMA_LINK_BACKCHANNEL_H

#include <rpcrdma/wire.h>

#include "link.h"

int xprtrdma_backchannel_setup(struct rpc_xprt *xprt, unsigned int slots);
void xprtrdma_backchannel_destroy(struct rpc_xprt *xprt, unsigned int slots);
size_t xprtrdma_backchannel_max_payload(struct rpc_xprt *xprt);
unsigned int xprtrdma_backchannel_slots(struct rpc_xprt *xprt);
void xprtrdma_backchannel_free(struct rpc_rqst *rqst);
void xprtrdma_backchannel_receive(struct xprtrdma_conn *conn, u32 xid,
				  const struct xprtrdma_answer *call);
int xprtrdma_backchannel_send(struct xprtrdma_link *link, struct rpc_rqst *rqst);

#endif
