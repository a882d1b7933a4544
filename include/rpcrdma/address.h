/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The peer address of an rpc_xprt, and the strings that SUNRPC shows for it.
 */
#ifndef RPCRDMA_ADDRESS_H
#define RPCRDMA_ADDRESS_H

#include <linux/sunrpc/xprt.h>

int rpcrdma_address_set_port(struct rpc_xprt *xprt, u16 port);
void rpcrdma_address_free(struct rpc_xprt *xprt);
int rpcrdma_address_init(struct rpc_xprt *xprt, const struct xprt_create *args);

#endif
