// SPDX-License-Identifier: GPL-2.0
/*
 * Two servers, on firmware that sets up one queue pair at a time.
 *
 * The in-tree one queues every request and sets each up in turn, withdrawn or not.
 * It drops a call whose original is still running. Ours follows svcrdma/accept.c,
 * and holds such a call. Neither runs out of nfsd threads, and destroying a queue
 * pair costs nothing.
 */
#include <stdlib.h>

#include "world.h"

#define LISTEN_BACKLOG		16384
#define SETUPS_PER_LANE		4
#define MAX_SET_UP		256
#define MAX_EVICTABLE		32
#define FIRST_CALL		(250 * MS)
#define NEXT_CALL		(25 * MS)
#define LONGEST_HANDOVER	(5000 * MS)
#define REVIEW			(10 * MS)
#define NFSD_TURN		200

static struct list_head stages[ENDED + 1];
static u32 counts[ENDED + 1];
static u32 in_firmware;
static u64 firmware_busy_until;
static bool review_is_due;
/* For each link, when its call has run. Zero until that has begun. */
static u64 *call_ends;
static struct request **latest;

static void advance(void);

static bool is_ours(void)
{
	return scenario.server == STORM_OURS;
}

static struct request *first(enum stage stage)
{
	return container_of(stages[stage].next, struct request, node);
}

static void move(struct request *request, enum stage stage)
{
	if (request->stage != UNKNOWN) {
		list_del(&request->node);
		counts[request->stage]--;
	}
	request->stage = stage;
	list_add_tail(&request->node, &stages[stage]);
	counts[stage]++;
}

static void run_call(void *object, u32 is_greeting)
{
	struct request *request = object;
	u64 *ends = &call_ends[request->link_number];

	if (request->stage == ENDED)
		return;
	if (is_greeting) {
		request->idle_at = now + NEXT_CALL;
		after(WIRE, client_on_reply, request, true);
		return;
	}
	request->used_handle = true;
	if (now < *ends && !is_ours())
		return;
	*ends = *ends ?: now + scenario.disk_ms * MS;
	after(max(*ends, now) - now + WIRE, client_on_reply, request, false);
}

void server_on_call(struct request *request, bool is_greeting)
{
	if (request->stage != SET_UP)
		after(WIRE + NFSD_TURN, run_call, request, is_greeting);
	else if (is_greeting)
		request->greeting_waits = true;
	else
		request->call_waits = true;
}

static void on_set_up(void *object, u32 unused)
{
	struct request *request = object;

	in_firmware--;
	if (request->stage == SETTING_UP) {
		move(request, request->withdrawn ? ENDED : is_ours() ? SET_UP : SETTLED);
		cm_accept(request);
	}
	advance();
}

static void start_setups(void)
{
	while (counts[REQUESTED] && in_firmware < (is_ours() ? SETUPS_PER_LANE : 1) &&
	       in_firmware + counts[SET_UP] < MAX_SET_UP) {
		struct request *request = first(REQUESTED);

		move(request, SETTING_UP);
		in_firmware++;
		outcome.setups++;
		firmware_busy_until = max(firmware_busy_until, now) + scenario.setup_us;
		after(firmware_busy_until - now, on_set_up, request, 0);
	}
}

static void review(void *unused, u32 tag)
{
	review_is_due = false;
	advance();
}

static bool can_hand_over(void)
{
	struct list_head *node = stages[HANDED_OVER].next;

	if (!counts[SET_UP])
		return false;
	while (node != &stages[HANDED_OVER]) {
		struct request *request = container_of(node, struct request, node);

		node = node->next;
		if (request->used_handle ||
		    (request == first(HANDED_OVER) &&
		     now >= min(request->idle_at, request->handed_over_at + LONGEST_HANDOVER)))
			move(request, SETTLED);
	}
	if (counts[HANDED_OVER] < MAX_EVICTABLE)
		return true;
	if (!review_is_due)
		after(REVIEW, review, NULL, 0);
	review_is_due = true;
	return false;
}

static void advance(void)
{
	while (can_hand_over()) {
		struct request *request = first(SET_UP);

		move(request, HANDED_OVER);
		request->handed_over_at = now;
		request->idle_at = now + FIRST_CALL;
		if (request->greeting_waits)
			server_on_call(request, true);
		if (request->call_waits)
			server_on_call(request, false);
	}
	start_setups();
}

/* Returns false if it is turned away. */
bool server_on_request(struct request *request)
{
	if (is_ours() && counts[AWAITS_KEY] + counts[REQUESTED] >= LISTEN_BACKLOG)
		return false;
	latest[request->link_number] = request;
	if (is_ours() && scenario.query_us && !keys_ask(request->link_number / STORM_NCONNECT))
		move(request, AWAITS_KEY);
	else
		move(request, REQUESTED);
	advance();
	return true;
}

void server_on_key(u32 node)
{
	for (u32 link = node * STORM_NCONNECT; link < (node + 1) * STORM_NCONNECT; link++)
		if (latest[link] && latest[link]->stage == AWAITS_KEY)
			move(latest[link], REQUESTED);
	advance();
}

void server_on_end(struct request *request)
{
	request->withdrawn = true;
	if (request->stage == REQUESTED && !is_ours())
		return;
	outcome.skipped += request->stage == REQUESTED;
	move(request, ENDED);
	advance();
}

void server_init(void)
{
	for (int stage = 0; stage <= ENDED; stage++) {
		INIT_LIST_HEAD(&stages[stage]);
		counts[stage] = 0;
	}
	keys_init();
	latest = allocate(scenario.links * sizeof(*latest));
	in_firmware = 0;
	firmware_busy_until = 0;
	review_is_due = false;
	free(call_ends);
	call_ends = calloc(scenario.links, sizeof(*call_ends));
}

bool server_owes_answer(void)
{
	return counts[AWAITS_KEY] || counts[REQUESTED] || counts[SETTING_UP];
}
