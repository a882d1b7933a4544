/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_BACKCHANNEL_H
#define SVCRDMA_BACKCHANNEL_H

#include <linux/sunrpc/xprt.h>
#include <rpcrdma/wire.h>

#include "conn.h"

extern struct xprt_class svcrdma_backchannel_class;

void svcrdma_backchannel_receive(struct svcrdma_conn *conn, const struct rpcrdma_header *header);

#endif
