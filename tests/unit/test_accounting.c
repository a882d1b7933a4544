// SPDX-License-Identifier: GPL-2.0
/* Credits, and room in the Send Queue. */
#include <rpcrdma/sendq.h>
#include <xprtrdma/conn/pending.h>

#include "unit.h"

static u32 send_all(struct xprtrdma_pending *pending, struct xprtrdma_pending_entry *entries)
{
	while (xprtrdma_pending_has_credit(pending)) {
		entries[pending->count].xid = 100 + pending->count;
		xprtrdma_pending_add(pending, &entries[pending->count], 0);
	}
	return pending->count;
}

static void the_grant_is_obeyed(void **state)
{
	struct xprtrdma_pending_entry entries[8];
	struct xprtrdma_pending pending;

	xprtrdma_pending_init(&pending, ARRAY_SIZE(entries));
	assert_int_equal(send_all(&pending, entries), 1);
	xprtrdma_pending_grant(&pending, 3);
	assert_int_equal(send_all(&pending, entries), 3);
	xprtrdma_pending_grant(&pending, U32_MAX);
	assert_int_equal(send_all(&pending, entries), 8);

	xprtrdma_pending_grant(&pending, 0);
	for (u32 xid = 107; xid >= 100; xid--) {
		assert_false(xprtrdma_pending_has_credit(&pending));
		assert_ptr_equal(xprtrdma_pending_find(&pending, xid), &entries[xid - 100]);
		xprtrdma_pending_remove(&pending, &entries[xid - 100]);
		assert_null(xprtrdma_pending_find(&pending, xid));
	}
	assert_true(xprtrdma_pending_has_credit(&pending));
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
