// SPDX-License-Identifier: GPL-2.0
/* Credits, and room in the Send Queue. */
#include <rpcrdma/sendq.h>
#include <xprtrdma/flight.h>

#include "unit.h"

static u32 send_all(struct xprtrdma_flight *flight, struct xprtrdma_ticket *tickets)
{
	while (xprtrdma_flight_has_credit(flight)) {
		tickets[flight->count].xid = 100 + flight->count;
		xprtrdma_flight_add(flight, &tickets[flight->count], 0);
	}
	return flight->count;
}

static void the_grant_is_obeyed(void **state)
{
	struct xprtrdma_ticket tickets[8];
	struct xprtrdma_flight flight;

	xprtrdma_flight_init(&flight, ARRAY_SIZE(tickets));
	assert_int_equal(send_all(&flight, tickets), 1);
	xprtrdma_flight_grant(&flight, 3);
	assert_int_equal(send_all(&flight, tickets), 3);
	xprtrdma_flight_grant(&flight, U32_MAX);
	assert_int_equal(send_all(&flight, tickets), 8);

	xprtrdma_flight_grant(&flight, 0);
	for (u32 xid = 107; xid >= 100; xid--) {
		assert_false(xprtrdma_flight_has_credit(&flight));
		assert_ptr_equal(xprtrdma_flight_find(&flight, xid), &tickets[xid - 100]);
		xprtrdma_flight_remove(&flight, &tickets[xid - 100]);
		assert_null(xprtrdma_flight_find(&flight, xid));
	}
	assert_true(xprtrdma_flight_has_credit(&flight));
}

static void room_returns_only_with_a_completion(void **state)
{
	const u32 start = U32_MAX - 5;
	struct rpcrdma_sendq sendq = { 64, start, start, start };
	u32 first = rpcrdma_sendq_post(&sendq, RPCRDMA_SIGNAL_INTERVAL - 1), second;

	assert_false(rpcrdma_sendq_signal(&sendq, false));
	second = rpcrdma_sendq_post(&sendq, 1);
	assert_true(rpcrdma_sendq_signal(&sendq, false));
	assert_int_equal(rpcrdma_sendq_room(&sendq), 64 - RPCRDMA_SIGNAL_INTERVAL);
	assert_false(rpcrdma_sendq_is_complete(&sendq, first));

	assert_true(rpcrdma_sendq_complete(&sendq, second));
	assert_true(rpcrdma_sendq_is_complete(&sendq, first));
	assert_false(rpcrdma_sendq_complete(&sendq, second));
	assert_int_equal(rpcrdma_sendq_room(&sendq), 64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_grant_is_obeyed),
		cmocka_unit_test(room_returns_only_with_a_completion),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
