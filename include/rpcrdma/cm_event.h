/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an event of the connection manager says about its connection.
 */
#ifndef RPCRDMA_CM_EVENT_H
#define RPCRDMA_CM_EVENT_H

#include <rpcrdma/cause.h>

/* Of enum rdma_cm_event_type, whose values the kernel, librdmacm and saved traces share. */
#define RPCRDMA_CM_ADDR_ERROR		1U
#define RPCRDMA_CM_ROUTE_ERROR		3U
#define RPCRDMA_CM_CONNECT_ERROR	6U
#define RPCRDMA_CM_UNREACHABLE		7U
#define RPCRDMA_CM_REJECTED		8U
#define RPCRDMA_CM_DISCONNECTED		10U
#define RPCRDMA_CM_DEVICE_REMOVAL	11U
#define RPCRDMA_CM_ADDR_CHANGE		14U

/* The status of a rejection is such a reason on InfiniBand and RoCE, and an errno on iWARP. */
#define RPCRDMA_REJ_TIMEOUT		4
#define RPCRDMA_REJ_INVALID_SERVICE_ID	8
#define RPCRDMA_REJ_STALE_CONN		10
#define RPCRDMA_REJ_INVALID_MTU		26

struct rpcrdma_cause rpcrdma_cm_event_cause(u32 type, int status);

#endif
