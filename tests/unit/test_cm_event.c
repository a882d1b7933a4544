// SPDX-License-Identifier: GPL-2.0
/* The table of CM events, held against the event numbers of librdmacm. */
#include <rdma/rdma_cma.h>
#include <rpcrdma/cm_event.h>

#include "unit.h"

#define EXPECT(type, status, name, errno_kept) do {						\
	struct rpcrdma_cause cause = rpcrdma_cm_event_cause(RDMA_CM_EVENT_##type, status);	\
												\
	assert_int_equal(cause.reason, RPCRDMA_CAUSE_##name);					\
	assert_int_equal(cause.error, errno_kept);						\
} while (0)

static void failures_to_resolve_are_told_apart(void **state)
{
	EXPECT(ADDR_ERROR, -ENODEV, NO_DEVICE, 0);
	EXPECT(ADDR_ERROR, -ETIMEDOUT, NO_ANSWER, 0);
	EXPECT(ADDR_ERROR, -ENETUNREACH, NO_ROUTE, -ENETUNREACH);
	EXPECT(ROUTE_ERROR, -ETIMEDOUT, NO_ANSWER, 0);
	EXPECT(ROUTE_ERROR, -ENODEV, NO_ROUTE, -ENODEV);
}

static void rejections_go_by_reason_or_errno(void **state)
{
	EXPECT(REJECTED, 8, NO_LISTENER, 0);
	EXPECT(REJECTED, -ECONNREFUSED, NO_LISTENER, 0);
	EXPECT(REJECTED, 10, STALE_CONNECTION, 0);
	EXPECT(REJECTED, 4, PEER_GAVE_UP, 0);
	EXPECT(REJECTED, 28, REJECTED, 28);
	EXPECT(REJECTED, -ECONNRESET, REJECTED, -ECONNRESET);
	EXPECT(REJECTED, 0, REJECTED, 0);
}

static void other_ends_go_by_type_alone(void **state)
{
	for (int status = -ECONNREFUSED; status <= 28; status++) {
		EXPECT(UNREACHABLE, status, NO_ANSWER, 0);
		EXPECT(CONNECT_ERROR, status, CONNECT_ERROR, status);
		EXPECT(DISCONNECTED, status, DISCONNECTED, 0);
		EXPECT(DEVICE_REMOVAL, status, DEVICE_REMOVED, 0);
		EXPECT(ADDR_CHANGE, status, ADDRESS_CHANGED, 0);
	}
}

static void progress_is_no_cause(void **state)
{
	EXPECT(ADDR_RESOLVED, 0, NONE, 0);
	EXPECT(ROUTE_RESOLVED, 0, NONE, 0);
	EXPECT(CONNECT_REQUEST, 0, NONE, 0);
	EXPECT(CONNECT_RESPONSE, 0, NONE, 0);
	EXPECT(ESTABLISHED, 0, NONE, 0);
	EXPECT(TIMEWAIT_EXIT, -ETIMEDOUT, NONE, 0);
	assert_int_equal(rpcrdma_cm_event_cause(U32_MAX, -ENODEV).reason, RPCRDMA_CAUSE_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(failures_to_resolve_are_told_apart),
		cmocka_unit_test(rejections_go_by_reason_or_errno),
		cmocka_unit_test(other_ends_go_by_type_alone),
		cmocka_unit_test(progress_is_no_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
