// SPDX-License-Identifier: GPL-2.0
/* Back-off, suspects, and which cause is kept. */
#include <errno.h>
#include <xprtrdma/link/suspect.h>
#include <xprtrdma/path/patience.h>

#include "unit.h"

#define LONGEST 2500

static const struct rpcrdma_cause closed_by_peer = { RPCRDMA_CAUSE_DISCONNECTED };
static const struct rpcrdma_cause no_answer = { RPCRDMA_CAUSE_NO_ANSWER };
static const struct rpcrdma_cause no_listener = { RPCRDMA_CAUSE_NO_LISTENER };

static void a_storm_is_slowed_and_health_ends_it(void **state)
{
	struct xprtrdma_backoff backoff = {};
	u32 delay = xprtrdma_backoff_delay(&backoff, &closed_by_peer, true, 0, LONGEST, random());

	assert_int_equal(delay, 0);
	for (int i = 0; i < 100; i++) {
		delay = xprtrdma_backoff_delay(&backoff, &closed_by_peer, true, 0, LONGEST, random());
		assert_in_range(delay, i < 5 ? 50 : LONGEST / 2, LONGEST);
	}
	assert_int_equal(xprtrdma_backoff_delay(&backoff, &closed_by_peer, true, 1000, LONGEST, 7), 0);
}

static void the_wait_for_a_greeting_follows_the_handshake(void **state)
{
	static const u32 cases[][2] = { { 10, 1000 }, { 1500, 3000 }, { 400000, 4000 } };
	struct xprtrdma_backoff backoff = {};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		xprtrdma_backoff_connected(&backoff, cases[i][0]);
		assert_int_equal(xprtrdma_backoff_greeting(&backoff, 1000), cases[i][1]);
	}
}

static void silent_attempts_are_counted_until_one_connects(void **state)
{
	struct xprtrdma_backoff backoff = {};

	xprtrdma_backoff_delay(&backoff, &no_answer, false, 9000, LONGEST, 0);
	xprtrdma_backoff_delay(&backoff, &no_listener, false, 0, LONGEST, 0);
	xprtrdma_backoff_delay(&backoff, &no_answer, false, 18000, LONGEST, 0);
	assert_int_equal(backoff.timeouts, 2);
	xprtrdma_backoff_connected(&backoff, 10);
	assert_int_equal(backoff.timeouts, 0);
}

static int refusal_for(enum rpcrdma_reason reason, bool has_connected)
{
	struct xprtrdma_backoff backoff = { .has_connected = has_connected };
	const struct rpcrdma_cause cause = { reason };

	xprtrdma_backoff_delay(&backoff, &cause, false, 0, LONGEST, 0);
	return xprtrdma_backoff_refusal(&backoff, &cause);
}

/* mount.nfs keeps trying after EHOSTUNREACH and ECONNREFUSED, and gives up after ENODEV. */
static void mount_may_outwait_a_missing_device_route_or_server(void **state)
{
	for (int has_connected = 0; has_connected < 2; has_connected++) {
		assert_int_equal(refusal_for(RPCRDMA_CAUSE_NO_DEVICE, has_connected), -EHOSTUNREACH);
		assert_int_equal(refusal_for(RPCRDMA_CAUSE_NO_ROUTE, has_connected), -EHOSTUNREACH);
		assert_int_equal(refusal_for(RPCRDMA_CAUSE_NO_ANSWER, has_connected), -EHOSTUNREACH);
		assert_int_equal(refusal_for(RPCRDMA_CAUSE_NO_LISTENER, has_connected), -ECONNREFUSED);
		assert_int_equal(refusal_for(RPCRDMA_CAUSE_CLOSED, has_connected), 0);
	}
	assert_int_equal(refusal_for(RPCRDMA_CAUSE_DEVICE_UNFIT, false), -ENODEV);
	assert_int_equal(refusal_for(RPCRDMA_CAUSE_DEVICE_UNFIT, true), -ENETUNREACH);
}

/* Returns how many in a row cost neither a pause nor a refusal. */
static u32 reject_as_stale(struct xprtrdma_backoff *backoff)
{
	const struct rpcrdma_cause stale = { RPCRDMA_CAUSE_STALE_CONNECTION };
	u32 count = 0;

	while (!xprtrdma_backoff_delay(backoff, &stale, false, 0, LONGEST, 0) && count < 100) {
		assert_int_equal(xprtrdma_backoff_refusal(backoff, &stale), 0);
		count++;
	}
	assert_int_equal(xprtrdma_backoff_refusal(backoff, &stale), -ECONNREFUSED);
	return count;
}

static void stale_rejects_are_retried_at_once_but_not_for_ever(void **state)
{
	struct xprtrdma_backoff backoff = { .failures = 5 };

	assert_int_equal(reject_as_stale(&backoff), 16);
	assert_int_equal(backoff.failures, 6);
	assert_int_equal(reject_as_stale(&backoff), 0);
	xprtrdma_backoff_connected(&backoff, 10);
	assert_int_equal(reject_as_stale(&backoff), 16);
	xprtrdma_backoff_delay(&backoff, &no_listener, false, 0, LONGEST, 0);
	assert_int_equal(reject_as_stale(&backoff), 16);
}

static void a_mount_waits_a_minute_for_a_key_that_is_on_its_way(void **state)
{
	const struct rpcrdma_cause not_proven = { RPCRDMA_CAUSE_NOT_PROVEN };
	struct xprtrdma_backoff backoff = {};

	xprtrdma_backoff_delay(&backoff, &not_proven, false, 20, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_refusal(&backoff, &not_proven), -ECONNREFUSED);
	for (u32 waited = 5000; waited <= 70000; waited += 5000) {
		xprtrdma_backoff_delay(&backoff, &not_proven, false, 5000, LONGEST, 0);
		assert_int_equal(xprtrdma_backoff_refusal(&backoff, &not_proven),
				 waited <= 60000 ? 0 : -ECONNREFUSED);
	}
}

static void a_mount_waits_too_if_iwarp_has_lost_the_reason(void **state)
{
	const struct rpcrdma_cause reset = { .reason = RPCRDMA_CAUSE_REJECTED, .error = -ECONNRESET };
	const struct rpcrdma_cause rejected = { RPCRDMA_CAUSE_REJECTED };
	struct xprtrdma_backoff backoff = {};

	xprtrdma_backoff_delay(&backoff, &reset, false, 20, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_refusal(&backoff, &reset), -ECONNREFUSED);
	xprtrdma_backoff_delay(&backoff, &reset, false, 5000, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_refusal(&backoff, &reset), 0);
	xprtrdma_backoff_delay(&backoff, &rejected, false, 5000, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_refusal(&backoff, &rejected), -ECONNREFUSED);
}

static void a_server_that_was_slow_to_connect_gets_longer_to_answer(void **state)
{
	const struct rpcrdma_cause ignored = { RPCRDMA_CAUSE_RESEND_IGNORED };
	struct xprtrdma_backoff backoff = {};

	xprtrdma_backoff_connected(&backoff, 500);
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 2000), 2000);
	xprtrdma_backoff_connected(&backoff, 30000);
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 2000), 120000);
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 0), 0);
	xprtrdma_backoff_delay(&backoff, &ignored, true, 120000, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 2000), 240000);
	for (int i = 0; i < 100; i++)
		xprtrdma_backoff_delay(&backoff, &ignored, true, 120000, LONGEST, 0);
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 2000), U32_MAX);
}

static u32 time_until(struct xprtrdma_patience *patience, enum xprtrdma_patience_verdict verdict)
{
	u32 waited = 0;

	while (xprtrdma_patience_review(patience, patience->began + waited) != verdict)
		waited += XPRTRDMA_PATIENCE_TICK;
	return waited;
}

static void a_slow_refusal_delays_neither_failover_nor_the_end_of_a_queued_request(void **state)
{
	for (u32 refused_in = 500; refused_in < 100000; refused_in *= 2) {
		const struct xprtrdma_backoff backoff = { .refused_in = refused_in };
		struct xprtrdma_patience patience;

		xprtrdma_patience_init(&patience, &backoff, 1500, 0, 1);
		assert_false(xprtrdma_patience_request(&patience, &backoff, true));
		assert_in_range(time_until(&patience, XPRTRDMA_PING_RAILS), 4000, 7500);

		xprtrdma_patience_init(&patience, &backoff, 1500, 0, 1);
		assert_false(xprtrdma_patience_request(&patience, &backoff, false));
		xprtrdma_patience_heard(&patience, 1, 1);
		assert_int_equal(time_until(&patience, XPRTRDMA_GIVE_UP), 24000);
	}
}

static void patience_with_a_slow_server_grows(void **state)
{
	const struct rpcrdma_cause ignored = { RPCRDMA_CAUSE_RESEND_IGNORED };
	struct xprtrdma_backoff backoff = {};

	for (u32 patience = 2000; patience < 60000; patience *= 2) {
		assert_int_equal(xprtrdma_backoff_resend(&backoff, 2000), patience);
		xprtrdma_backoff_delay(&backoff, &ignored, true, patience, LONGEST, 0);
	}
	assert_int_equal(xprtrdma_backoff_resend(&backoff, 0), 0);
}

static void the_poison_call_is_singled_out(void **state)
{
	struct xprtrdma_record poison = {}, innocent = {};
	struct xprtrdma_quarantine quarantine = {};

	for (int i = 0; i < 2; i++) {
		assert_int_equal(xprtrdma_suspect_wait(&quarantine, &innocent, 0), 0);
		xprtrdma_suspect_sent(&quarantine, &poison, 0);
		xprtrdma_suspect_sent(&quarantine, &innocent, 0);
		xprtrdma_suspect_lost(&quarantine, &poison, &closed_by_peer, LONGEST, 0);
		xprtrdma_suspect_lost(&quarantine, &innocent, &closed_by_peer, LONGEST, 0);
	}
	xprtrdma_suspect_sent(&quarantine, &poison, 0);
	assert_true(poison.force_reply_chunk);
	assert_true(xprtrdma_suspect_wait(&quarantine, &innocent, 0) > 0);

	xprtrdma_suspect_lost(&quarantine, &poison, &closed_by_peer, LONGEST, 0);
	assert_int_equal(xprtrdma_suspect_wait(&quarantine, &innocent, 0), 0);
	xprtrdma_suspect_sent(&quarantine, &innocent, 0);
	assert_true(xprtrdma_suspect_answered(&quarantine, &innocent));
	for (int i = 0; i < 300; i++) {
		assert_in_range(xprtrdma_suspect_wait(&quarantine, &poison, 0), 250, LONGEST);
		xprtrdma_suspect_sent(&quarantine, &poison, 0);
		xprtrdma_suspect_lost(&quarantine, &poison, &closed_by_peer, LONGEST, 0);
	}
	assert_int_equal(xprtrdma_suspect_wait(&quarantine, &poison, 0), LONGEST);
}

static void innocent_suspects_clear_in_growing_batches(void **state)
{
	struct xprtrdma_quarantine quarantine = {};
	struct xprtrdma_record records[64] = {};
	int sent = 0, answered = 0, rounds = 0;

	for (int i = 0; i < 2 * 64; i++)
		xprtrdma_suspect_lost(&quarantine, &records[i % 64], &closed_by_peer, LONGEST, 0);
	for (; answered < 63; rounds++) {
		while (sent < 63 && !xprtrdma_suspect_wait(&quarantine, &records[sent], 0))
			xprtrdma_suspect_sent(&quarantine, &records[sent++], 0);
		assert_int_equal(sent - answered, 1 << rounds);
		while (answered < sent)
			xprtrdma_suspect_answered(&quarantine, &records[answered++]);
	}

	/* One that may have had company is not blamed, and the next test is alone again. */
	xprtrdma_suspect_sent(&quarantine, &records[63], 0);
	xprtrdma_suspect_lost(&quarantine, &records[63], &closed_by_peer, LONGEST, 0);
	assert_int_equal(records[63].solo_failures, 0);
	xprtrdma_suspect_sent(&quarantine, &records[63], 0);
	xprtrdma_suspect_lost(&quarantine, &records[63], &closed_by_peer, LONGEST, 0);
	assert_int_equal(records[63].solo_failures, 1);
}

static void an_oversized_reply_makes_later_calls_offer_more_for_a_while(void **state)
{
	const struct rpcrdma_cause too_long = { RPCRDMA_CAUSE_COMPLETION, RPCRDMA_OP_RECEIVE, 1 };
	struct xprtrdma_quarantine quarantine = {};
	struct xprtrdma_record record = {};

	xprtrdma_suspect_lost(&quarantine, &record, &too_long, LONGEST, 1000);
	assert_true(record.force_reply_chunk);
	assert_in_range(quarantine.force_reply_until, 1000 + LONGEST, 60000);
}

static void the_true_cause_outlasts_its_consequences(void **state)
{
	const struct rpcrdma_cause cause = { RPCRDMA_CAUSE_COMPLETION, RPCRDMA_OP_RECEIVE, 1 };
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	assert_true(rpcrdma_cause_replaces(RPCRDMA_CAUSE_COMPLETION, RPCRDMA_CAUSE_DISCONNECTED));
	assert_true(rpcrdma_cause_replaces(RPCRDMA_CAUSE_QP_FATAL, RPCRDMA_CAUSE_POST_FAILED));
	assert_true(rpcrdma_cause_replaces(RPCRDMA_CAUSE_PEER_GAVE_UP, RPCRDMA_CAUSE_FLUSHED));
	assert_false(rpcrdma_cause_replaces(RPCRDMA_CAUSE_FLUSHED, RPCRDMA_CAUSE_COMPLETION));
	assert_false(rpcrdma_cause_replaces(RPCRDMA_CAUSE_COMPLETION, RPCRDMA_CAUSE_COMPLETION));
	assert_false(rpcrdma_cause_replaces(RPCRDMA_CAUSE_COMPLETION, RPCRDMA_CAUSE_CLOSED));
	assert_string_equal(rpcrdma_cause_text(&cause, "", text),
			    "LOC_LEN_ERR on Receive (a message was larger than our buffer)");
}

static void test_poison_lets_others_go_first_after_a_long_back_off(void **state)
{
	const struct rpcrdma_cause cause = { RPCRDMA_CAUSE_FLUSHED };
	struct xprtrdma_record poison = { .strikes = 2 }, other = { .strikes = 2 };
	struct xprtrdma_quarantine quarantine = {};

	xprtrdma_suspect_sent(&quarantine, &poison, 1000);
	xprtrdma_suspect_lost(&quarantine, &poison, &cause, 2500, 1000);
	assert_int_equal(xprtrdma_suspect_wait(&quarantine, &poison, 9000), 0);
	xprtrdma_quarantine_reopen(&quarantine, 9000);
	assert_int_equal(xprtrdma_suspect_wait(&quarantine, &poison, 9000), 500);
	assert_int_equal(xprtrdma_suspect_wait(&quarantine, &other, 9000), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_poison_lets_others_go_first_after_a_long_back_off),
		cmocka_unit_test(a_storm_is_slowed_and_health_ends_it),
		cmocka_unit_test(the_wait_for_a_greeting_follows_the_handshake),
		cmocka_unit_test(silent_attempts_are_counted_until_one_connects),
		cmocka_unit_test(mount_may_outwait_a_missing_device_route_or_server),
		cmocka_unit_test(stale_rejects_are_retried_at_once_but_not_for_ever),
		cmocka_unit_test(a_mount_waits_a_minute_for_a_key_that_is_on_its_way),
		cmocka_unit_test(a_mount_waits_too_if_iwarp_has_lost_the_reason),
		cmocka_unit_test(a_server_that_was_slow_to_connect_gets_longer_to_answer),
		cmocka_unit_test(a_slow_refusal_delays_neither_failover_nor_the_end_of_a_queued_request),
		cmocka_unit_test(patience_with_a_slow_server_grows),
		cmocka_unit_test(the_poison_call_is_singled_out),
		cmocka_unit_test(innocent_suspects_clear_in_growing_batches),
		cmocka_unit_test(an_oversized_reply_makes_later_calls_offer_more_for_a_while),
		cmocka_unit_test(the_true_cause_outlasts_its_consequences),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
