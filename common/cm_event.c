// SPDX-License-Identifier: GPL-2.0
/*
 * The one table from a CM event to a cause, for both modules and the tool.
 */
#include <rpcrdma/cm_event.h>

#define RPCRDMA_ANY_STATUS 0

/* The first row that matches counts. */
static const struct rpcrdma_cm_rule {
	u32 type;
	int status;
	enum rpcrdma_reason reason;
	bool keeps_status;		/* the reason alone does not say enough */
} rpcrdma_cm_rules[] = {
	{ RPCRDMA_CM_ADDR_ERROR, -ENODEV, RPCRDMA_CAUSE_NO_DEVICE, false },
	{ RPCRDMA_CM_ADDR_ERROR, -ETIMEDOUT, RPCRDMA_CAUSE_NO_ANSWER, false },
	{ RPCRDMA_CM_ADDR_ERROR, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_NO_ROUTE, true },
	{ RPCRDMA_CM_ROUTE_ERROR, -ETIMEDOUT, RPCRDMA_CAUSE_NO_ANSWER, false },
	{ RPCRDMA_CM_ROUTE_ERROR, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_NO_ROUTE, true },
	{ RPCRDMA_CM_REJECTED, RPCRDMA_REJ_INVALID_SERVICE_ID, RPCRDMA_CAUSE_NO_LISTENER, false },
	{ RPCRDMA_CM_REJECTED, -ECONNREFUSED, RPCRDMA_CAUSE_NO_LISTENER, false },
	{ RPCRDMA_CM_REJECTED, RPCRDMA_REJ_STALE_CONN, RPCRDMA_CAUSE_STALE_CONNECTION, false },
	{ RPCRDMA_CM_REJECTED, RPCRDMA_REJ_TIMEOUT, RPCRDMA_CAUSE_PEER_GAVE_UP, false },
	{ RPCRDMA_CM_REJECTED, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_REJECTED, true },
	{ RPCRDMA_CM_UNREACHABLE, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_NO_ANSWER, false },
	{ RPCRDMA_CM_CONNECT_ERROR, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_CONNECT_ERROR, true },
	{ RPCRDMA_CM_DISCONNECTED, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_DISCONNECTED, false },
	{ RPCRDMA_CM_DEVICE_REMOVAL, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_DEVICE_REMOVED, false },
	{ RPCRDMA_CM_ADDR_CHANGE, RPCRDMA_ANY_STATUS, RPCRDMA_CAUSE_ADDRESS_CHANGED, false },
};

/* The reason is RPCRDMA_CAUSE_NONE for an event that ends nothing. */
struct rpcrdma_cause rpcrdma_cm_event_cause(u32 type, int status)
{
	const struct rpcrdma_cm_rule *rule;

	for (rule = rpcrdma_cm_rules; rule < rpcrdma_cm_rules + ARRAY_SIZE(rpcrdma_cm_rules); rule++)
		if (rule->type == type && (rule->status == status || rule->status == RPCRDMA_ANY_STATUS))
			return (struct rpcrdma_cause){ .reason = rule->reason,
						       .error = rule->keeps_status ? status : 0 };
	return (struct rpcrdma_cause){ .reason = RPCRDMA_CAUSE_NONE };
}
