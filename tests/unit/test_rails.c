// SPDX-License-Identifier: GPL-2.0
/* Which rail a link takes, when it moves, and when a rail counts as healed. */
#include <xprtrdma/rails/rails.h>

#include "unit.h"

#define HOLD	10000
#define LINKS	4

static const struct rpcrdma_cause silent = { RPCRDMA_CAUSE_PEER_SILENT };
static const struct rpcrdma_cause hung_up = { RPCRDMA_CAUSE_DISCONNECTED };

static struct xprtrdma_rails rails;
static struct xprtrdma_rail_user users[LINKS];
static u64 now;

static void connect_user(struct xprtrdma_rail_user *user)
{
	xprtrdma_rail_pass(&rails.rail[xprtrdma_rail_user_choose(&rails, user)], HOLD, false, now);
	xprtrdma_rail_user_connected(&rails, user);
}

static void start(u32 rail_count, u32 links)
{
	now = 1;
	xprtrdma_rails_init(&rails, now);
	for (u32 number = 1; number < rail_count; number++)
		assert_int_equal(xprtrdma_rails_add(&rails, now), number);
	for (u32 i = 0; i < links; i++) {
		xprtrdma_rail_user_join(&rails, &users[i]);
		connect_user(&users[i]);
	}
}

static void lose(struct xprtrdma_rail_user *user, const struct rpcrdma_cause *cause, u32 lifetime)
{
	enum xprtrdma_blame blame;

	now += lifetime;
	blame = xprtrdma_rail_user_ended(&rails, user, cause, now - lifetime, now);
	if (blame == XPRTRDMA_DOUBTFUL)
		xprtrdma_rail_doubt(&rails.rail[user->rail], now);
	if (blame == XPRTRDMA_BROKEN)
		xprtrdma_rail_fail(&rails.rail[user->rail], now);
	connect_user(user);
}

/* Carries out every move that is due, and returns how many there were. */
static u32 settle(void)
{
	struct xprtrdma_rail_user *user;
	u32 moves = 0;

	for (int round = 0; round < LINKS; round++)
		list_for_each_entry(user, &rails.users, node) {
			struct rpcrdma_cause why = { xprtrdma_rail_user_review(&rails, user, now) };

			if (why.reason)
				lose(user, &why, HOLD);
			moves += !!why.reason;
		}
	return moves;
}

static u32 users_on(u32 number)
{
	struct xprtrdma_rail_user *user;
	u32 count = 0;

	list_for_each_entry(user, &rails.users, node)
		count += user->rail == number;
	return count;
}

/* Returns how long the rail had to work. */
static u64 heal(u32 number)
{
	u64 began = now;

	while (!xprtrdma_rail_pass(&rails.rail[number], HOLD, false, now))
		now += 1000;
	return now - began;
}

static void a_lone_link_moves_only_when_its_path_dies(void **state)
{
	start(2, 1);
	lose(users, &hung_up, HOLD);
	assert_int_equal(users->rail, 0);
	lose(users, &silent, HOLD);
	assert_int_equal(users->rail, 1);
	heal(0);
	assert_int_equal(settle(), 0);
}

static void a_rail_that_keeps_breaking_connections_is_left(void **state)
{
	u32 losses = 0;

	start(2, LINKS);
	while (!users->rail && ++losses < 100)
		lose(users, &hung_up, 100);
	assert_int_equal(losses, 8);
	assert_int_equal(settle(), 0);
	assert_int_equal(users_on(0), 1);
}

static void only_a_silent_path_condemns_a_rail_for_all(void **state)
{
	const struct rpcrdma_cause refused = { RPCRDMA_CAUSE_NO_LISTENER };
	const struct rpcrdma_cause short_of_memory = { RPCRDMA_CAUSE_SETUP_FAILED, .error = -ENOMEM };

	start(2, 1);
	xprtrdma_rail_fail(rails.rail, ++now);
	heal(0);
	assert_int_equal(xprtrdma_rail_user_ended(&rails, users, &silent, 1, now),
			 XPRTRDMA_BLAMELESS);
	assert_int_equal(xprtrdma_rail_user_ended(&rails, users, &short_of_memory, now, now),
			 XPRTRDMA_BLAMELESS);
	assert_int_equal(xprtrdma_rail_user_ended(&rails, users, &refused, now, now),
			 XPRTRDMA_DOUBTFUL);
}

static void the_link_that_takes_callbacks_leaves_the_spreading_to_others(void **state)
{
	start(1, 2);
	users->takes_callbacks = true;
	xprtrdma_rail_pass(&rails.rail[xprtrdma_rails_add(&rails, now)], HOLD, false, now);
	assert_int_equal(settle(), 1);
	assert_int_equal(users->rail, 0);
}

static void an_order_during_a_move_is_obeyed(void **state)
{
	struct rpcrdma_cause why;

	start(3, 1);
	xprtrdma_rails_order_reconnect(&rails, 1);
	why = (struct rpcrdma_cause){ xprtrdma_rail_user_review(&rails, users, now) };
	xprtrdma_rails_order_reconnect(&rails, 2);
	lose(users, &why, HOLD);
	assert_int_equal(users->rail, 2);
}

static void links_spread_follow_a_failure_and_return(void **state)
{
	start(2, LINKS);
	assert_int_equal(users_on(1), 2);
	lose(&users[1], &silent, HOLD);
	assert_int_equal(settle(), 1);
	assert_int_equal(users_on(0), LINKS);
	xprtrdma_rail_pass(&rails.rail[1], HOLD, false, now);
	assert_int_equal(settle(), 0);
	heal(1);
	assert_int_equal(settle(), 2);
	assert_int_equal(users_on(1), 2);
}

static void an_uneven_spread_is_stable(void **state)
{
	start(3, LINKS);
	assert_int_equal(settle(), 0);
	assert_int_equal(users_on(0), 2);
}

static void each_fall_doubles_the_hold_until_it_is_forgiven(void **state)
{
	start(2, 2);
	for (u32 falls = 0; falls < 10; falls++) {
		xprtrdma_rail_fail(&rails.rail[1], now);
		assert_int_equal(heal(1), HOLD << min(falls, 6U));
	}
	now += 15 * 60 * 1000;
	xprtrdma_rail_fail(&rails.rail[1], now);
	assert_int_equal(heal(1), HOLD);
}

static void every_rail_is_tried_before_a_pause(void **state)
{
	u32 tried = 0;
	bool more;

	start(RPCRDMA_MAX_RAILS, 1);
	assert_int_equal(xprtrdma_rails_add(&rails, now), XPRTRDMA_NO_RAIL);
	xprtrdma_rail_user_ended(&rails, users, &silent, now, now);
	do {
		struct rpcrdma_cause cause = { RPCRDMA_CAUSE_NO_ROUTE };
		u32 number = xprtrdma_rail_user_choose(&rails, users);

		assert_false(tried & 1U << number);
		tried |= 1U << number;
		assert_int_equal(xprtrdma_rail_user_ended(&rails, users, &cause, now, now),
				 XPRTRDMA_BROKEN);
		xprtrdma_rail_fail(&rails.rail[number], ++now);
		more = xprtrdma_rail_user_try_next(&rails, users, &cause);
	} while (more);
	assert_int_equal(tried, (1U << RPCRDMA_MAX_RAILS) - 1);
}

static void a_pin_holds_while_its_rail_works(void **state)
{
	start(2, LINKS);
	xprtrdma_rails_order_reconnect(&rails, 1);
	settle();
	assert_int_equal(users_on(1), LINKS);
	lose(users, &silent, HOLD);
	settle();
	assert_int_equal(users_on(0), LINKS);
	heal(1);
	settle();
	assert_int_equal(users_on(1), LINKS);
	xprtrdma_rails_remove(&rails, 1);
	assert_int_equal(settle(), LINKS);
	assert_int_equal(users_on(0), LINKS);
}

static void one_check_at_a_time_tests_a_rail_that_is_not_up(void **state)
{
	start(1, 2);
	xprtrdma_rail_fail(rails.rail, now);
	assert_int_equal(xprtrdma_rails_find_due(&rails, 0, now), XPRTRDMA_NO_RAIL);
	start(2, 2);
	xprtrdma_rail_fail(&rails.rail[1], now);
	assert_int_equal(xprtrdma_rails_find_due(&rails, 5000, now + 4999), XPRTRDMA_NO_RAIL);
	users->checking = xprtrdma_rails_find_due(&rails, 5000, now + 5000);
	assert_int_equal(users->checking, 1);
	assert_int_equal(xprtrdma_rails_find_due(&rails, 5000, now + 5000), XPRTRDMA_NO_RAIL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lone_link_moves_only_when_its_path_dies),
		cmocka_unit_test(a_rail_that_keeps_breaking_connections_is_left),
		cmocka_unit_test(only_a_silent_path_condemns_a_rail_for_all),
		cmocka_unit_test(the_link_that_takes_callbacks_leaves_the_spreading_to_others),
		cmocka_unit_test(an_order_during_a_move_is_obeyed),
		cmocka_unit_test(links_spread_follow_a_failure_and_return),
		cmocka_unit_test(an_uneven_spread_is_stable),
		cmocka_unit_test(each_fall_doubles_the_hold_until_it_is_forgiven),
		cmocka_unit_test(every_rail_is_tried_before_a_pause),
		cmocka_unit_test(a_pin_holds_while_its_rail_works),
		cmocka_unit_test(one_check_at_a_time_tests_a_rail_that_is_not_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
