/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the simulation share. Times are in microseconds unless named otherwise. */
#ifndef STORM_WORLD_H
#define STORM_WORLD_H

#include <linux/list.h>
#include <rpcrdma/cause.h>

#include "storm.h"

#define MS	1000ULL
#define WIRE	10	/* one way */

enum stage { UNKNOWN, AWAITS_KEY, REQUESTED, SETTING_UP, SET_UP, HANDED_OVER, SETTLED, ENDED };

/* A connect request, and the connection that comes of it. A ping is one for a closed port. */
struct request {
	struct link *link;
	u32 link_number;
	bool is_ping;
	bool is_inquiry;	/* besides */

	/* The client's CM. */
	u64 sent_at;
	u32 timer;		/* only the latest counts */
	u8 tries;
	bool has_mra;
	bool is_over;		/* answered or withdrawn */
	bool established;
	u32 round_trip_ms;
	bool none_waits;

	/* The server's. */
	enum stage stage;
	struct list_head node;
	u8 reply_tries;
	bool confirmed, withdrawn;
	bool greeting_waits, call_waits, used_handle;
	u64 handed_over_at, idle_at;
};

/* world.c */
extern struct storm_scenario scenario;
extern struct storm_outcome outcome;
extern u64 now;

void after(u64 delay, void (*handler)(void *object, u32 tag), void *object, u32 tag);
u32 random_u32(void);
void *allocate(size_t size);
void count_served(void);

/* cm.c */
struct request *cm_connect(struct link *link, u32 link_number, bool is_ping);
void cm_destroy(struct request *request);
void cm_accept(struct request *request);
void cm_hang_up_old(void);
void cm_deliver(void *unused, u32 node);
void cm_init(void);

/* keys.c */
bool keys_ask(u32 node);
void keys_on_receipt(void *unused, u32 node);
void keys_init(void);

/* server.c */
bool server_on_request(struct request *request);
bool server_owes_answer(void);
void server_on_key(u32 node);
void server_on_end(struct request *request);
void server_on_call(struct request *request, bool is_greeting);
void server_init(void);

/* client.c */
void client_on_established(struct request *request);
void client_on_failure(struct request *request, enum rpcrdma_reason reason);
void client_on_reply(void *request, u32 is_greeting);
void client_init(void);

#endif
