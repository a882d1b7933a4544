/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How large an RPC message can be, over either protocol.
 */
#ifndef XPRTRDMA_CONN_MESSAGE_H
#define XPRTRDMA_CONN_MESSAGE_H

#include <rpcrdma/wire.h>

#define XPRTRDMA_MAX_MESSAGE (RPCRDMA_MAX_PAYLOAD + 256U * 1024)

#endif
