/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_TRANSMIT_H
#define XPRTRDMA_LINK_TRANSMIT_H

#include "link.h"

int xprtrdma_transmit_greeting(struct xprtrdma_link *link, struct xprtrdma_conn *conn,
			       bool takes_over);
int xprtrdma_transmit_call(struct xprtrdma_link *link, struct rpc_rqst *rqst);
void xprtrdma_transmit_on_full(struct xprtrdma_conn *conn);

#endif
