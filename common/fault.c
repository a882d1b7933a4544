// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core's events, as causes.
 */
#include <rpcrdma/fault.h>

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

/* Soft-iWARP connects inside rdma_connect(), and returns what others report as an event. */
struct rpcrdma_cause rpcrdma_connect_cause(int error)
{
	switch (error) {
	case 0:
		return RPCRDMA_CAUSE(NONE);
	case -ECONNREFUSED:
		return RPCRDMA_CAUSE(NO_LISTENER);
	case -ETIMEDOUT:
		return RPCRDMA_CAUSE(NO_ANSWER);
	default:
		return RPCRDMA_CAUSE(CONNECT_ERROR, .error = error);
	}
}

/* The status of a rejection is a reason code on InfiniBand and RoCE, and an errno on iWARP. */
struct rpcrdma_cause rpcrdma_cm_cause(const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		if (event->status == -ENODEV)
			return RPCRDMA_CAUSE(NO_DEVICE);
		fallthrough;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		if (event->status == -ETIMEDOUT)
			return RPCRDMA_CAUSE(NO_ANSWER);
		return RPCRDMA_CAUSE(NO_ROUTE, .error = event->status);
	case RDMA_CM_EVENT_REJECTED:
		/* iWARP adapters give the same status as when nothing listens. */
		if (rpcrdma_features_decode(event->param.conn.private_data,
					    event->param.conn.private_data_len).flags & RPCRDMA_WANTS_PROOF)
			return RPCRDMA_CAUSE(NOT_PROVEN);
		if (event->status == IB_CM_REJ_INVALID_SERVICE_ID || event->status == -ECONNREFUSED)
			return RPCRDMA_CAUSE(NO_LISTENER);
		if (event->status == IB_CM_REJ_STALE_CONN)
			return RPCRDMA_CAUSE(STALE_CONNECTION);
		if (event->status == IB_CM_REJ_TIMEOUT)
			return RPCRDMA_CAUSE(PEER_GAVE_UP);
		return RPCRDMA_CAUSE(REJECTED, .error = event->status);
	case RDMA_CM_EVENT_UNREACHABLE:
		return RPCRDMA_CAUSE(NO_ANSWER);
	case RDMA_CM_EVENT_CONNECT_ERROR:
		return RPCRDMA_CAUSE(CONNECT_ERROR, .error = event->status);
	case RDMA_CM_EVENT_DISCONNECTED:
		return RPCRDMA_CAUSE(DISCONNECTED);
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return RPCRDMA_CAUSE(DEVICE_REMOVED);
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return RPCRDMA_CAUSE(ADDRESS_CHANGED);
	default:
		return RPCRDMA_CAUSE(NONE);
	}
}
