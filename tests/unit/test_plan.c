// SPDX-License-Identifier: GPL-2.0
/* No plan exceeds a threshold, and none uses a chunk that it could do without. */
#include <xprtrdma/rdma/plan.h>

#include "unit.h"

static const u32 thresholds[] = { 1024, 2048, 4096, 20480, 65536 };

/* Header bytes, counted from the XDR of RFC 8166 with 16 segments in each chunk. */
static u32 offers(const struct xprtrdma_plan *plan)
{
	return 28 + (plan->write_chunk ? 8 + 16 * 16 : 0) + (plan->reply_chunk ? 4 + 16 * 16 : 0);
}

static void check(struct xprtrdma_shape shape, u32 threshold)
{
	struct rpcrdma_handshake agreed = { threshold, threshold };
	struct xprtrdma_plan plan = xprtrdma_plan_make(&shape, &agreed);
	u32 call_inline = shape.call_length - ((plan.read_chunk + 3) & ~3);
	u32 reply_rest = shape.reply_length - plan.write_chunk;

	assert_in_range(offers(&plan) + (plan.read_chunk ? 16 * 24 : 0) + call_inline, 0, threshold);
	if (plan.read_chunk) {
		assert_true(offers(&plan) + shape.call_length > threshold);
		assert_int_equal(plan.read_chunk,
				 plan.long_call ? shape.call_length : shape.call_payload);
	}
	assert_true(!plan.write_chunk || plan.write_chunk == shape.reply_payload);
	assert_false(plan.write_chunk && plan.reply_chunk);
	if (plan.reply_chunk)
		assert_true(plan.reply_chunk >= reply_rest + (shape.force_reply_chunk ? 65536 : 0));
	else
		assert_in_range(offers(&plan) + reply_rest, 0,
				shape.force_reply_chunk ? 0 : threshold);
	if (!shape.force_reply_chunk && 28 + shape.reply_length <= threshold)
		assert_int_equal(plan.write_chunk + plan.reply_chunk, 0);
}

static void every_size_fits(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(thresholds); i++) {
		for (u32 size = 0; size < thresholds[i] + 2048; size++) {
			u32 padded = (size + 3) & ~3, rest = 40 + size % 7 * 200;
			bool forced = size % 5 == 0;

			check((struct xprtrdma_shape){ rest + padded, size, 200, 0, forced },
			      thresholds[i]);
			check((struct xprtrdma_shape){ 200, 0, rest + size, size, forced },
			      thresholds[i]);
			check((struct xprtrdma_shape){ rest + padded, 0, rest + size, 0, forced },
			      thresholds[i]);
			check((struct xprtrdma_shape){ rest + padded, size, rest + size, size },
			      thresholds[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_size_fits) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
