// SPDX-License-Identifier: GPL-2.0
/* Our server's deliveries of keys, after svcrdma/proof.c. A node's requests share one. */
#include "world.h"

#define MAX_DELIVERIES 256

enum key { LAPSED, ASKED_FOR, DELIVERED };

static enum key *keys;
/* The nodes in the order in which they asked. */
static u32 *queue, asked, begun, ended;
static u64 subnet_manager_busy_until;

static void begin_deliveries(void)
{
	while (begun < asked && begun - ended < MAX_DELIVERIES) {
		subnet_manager_busy_until = max(subnet_manager_busy_until, now) + scenario.query_us;
		after(subnet_manager_busy_until - now, cm_deliver, NULL, queue[begun++]);
	}
}

/* Returns true if the node has its key already. */
bool keys_ask(u32 node)
{
	if (keys[node] == LAPSED) {
		keys[node] = ASKED_FOR;
		queue[asked++] = node;
		begin_deliveries();
	}
	return keys[node] == DELIVERED;
}

void keys_on_receipt(void *unused, u32 node)
{
	keys[node] = DELIVERED;
	outcome.deliveries = ++ended;
	begin_deliveries();
	server_on_key(node);
}

void keys_init(void)
{
	keys = allocate(scenario.links * sizeof(*keys));
	queue = allocate(scenario.links * sizeof(*queue));
	asked = 0;
	begun = 0;
	ended = 0;
	subnet_manager_busy_until = 0;
}
