// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core's events, as causes.
 */
#include <rpcrdma/cm_event.h>
#include <rpcrdma/fault.h>

static_assert(RPCRDMA_CM_ADDR_ERROR == RDMA_CM_EVENT_ADDR_ERROR);
static_assert(RPCRDMA_CM_ROUTE_ERROR == RDMA_CM_EVENT_ROUTE_ERROR);
static_assert(RPCRDMA_CM_CONNECT_ERROR == RDMA_CM_EVENT_CONNECT_ERROR);
static_assert(RPCRDMA_CM_UNREACHABLE == RDMA_CM_EVENT_UNREACHABLE);
static_assert(RPCRDMA_CM_REJECTED == RDMA_CM_EVENT_REJECTED);
static_assert(RPCRDMA_CM_DISCONNECTED == RDMA_CM_EVENT_DISCONNECTED);
static_assert(RPCRDMA_CM_DEVICE_REMOVAL == RDMA_CM_EVENT_DEVICE_REMOVAL);
static_assert(RPCRDMA_CM_ADDR_CHANGE == RDMA_CM_EVENT_ADDR_CHANGE);
static_assert(RPCRDMA_REJ_TIMEOUT == IB_CM_REJ_TIMEOUT);
static_assert(RPCRDMA_REJ_INVALID_SERVICE_ID == IB_CM_REJ_INVALID_SERVICE_ID);
static_assert(RPCRDMA_REJ_STALE_CONN == IB_CM_REJ_STALE_CONN);
static_assert(RPCRDMA_REJ_INVALID_MTU == IB_CM_REJ_INVALID_MTU);

struct rpcrdma_cause rpcrdma_async_cause(const struct ib_event *event)
{
	switch (event->event) {
	case IB_EVENT_CQ_ERR:
		return RPCRDMA_CAUSE(CQ_ERR);
	case IB_EVENT_QP_REQ_ERR:
		return RPCRDMA_CAUSE(QP_REQ_ERR);
	case IB_EVENT_QP_ACCESS_ERR:
		return RPCRDMA_CAUSE(QP_ACCESS_ERR);
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_DEVICE_FATAL:
		return RPCRDMA_CAUSE(QP_FATAL);
	default:
		return RPCRDMA_CAUSE(NONE);
	}
}

struct rpcrdma_cause rpcrdma_cm_cause(const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *answer = &event->param.conn;
	u8 flags = 0;

	/* iWARP adapters give the same status as when nothing listens. */
	if (event->event == RDMA_CM_EVENT_REJECTED)
		flags = rpcrdma_features_decode(answer->private_data, answer->private_data_len).flags;
	if (flags & RPCRDMA_WANTS_PROOF)
		return RPCRDMA_CAUSE(NOT_PROVEN);
	if (flags & RPCRDMA_DRAINING)
		return RPCRDMA_CAUSE(PORT_DRAINED);
	return rpcrdma_cm_event_cause(event->event, event->status);
}
