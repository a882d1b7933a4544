// SPDX-License-Identifier: GPL-2.0
/*
 * Visits every world that a scenario can reach, breadth first. The moves check safety
 * as they are made. Progress is checked afterwards: from every world each goal must be
 * reachable, by the moves of only those whom that goal may count on.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "explore.h"

#define MAX_MOVES 32

const char *const violation_names[VIOLATIONS] = {
	"none", "UNFENCED", "OVERDRAWN", "MISUSE", "NO_CAUSE", "DELAY", "NEEDLESS_RESEND",
	"UNPROVEN", "WRONG_SOURCE", "ENDLESS_FENCE", "ENDLESS_WAIT", "NEVER_READY",
	"NEVER_COMPLETES", "ENDLESS_MOVE", "HELD_UP",
};

struct node {
	struct world world;
	u32 parent;
	u8 move;
	u8 variant;
	u8 at;
};

struct edge {
	u32 from;
	u32 to:24;
	u32 goals:8;		/* that may count on it */
};

struct search {
	const struct scenario *scenario;
	const struct move *moves[MAX_MOVES];
	u32 path_moves;		/* so many of them are made on each path */
	struct node *nodes;
	u32 *index;		/* a hash table of node numbers plus one, at most half full */
	u32 node_room;
	struct edge *edges;
	u32 edge_count;
	u32 edge_room;
	struct node culprit;	/* where the violation showed */
	struct findings findings;
};

static bool is_not_fencing(const struct world *world, u32 unused)
{
	return world->paths[0].state != XPRTRDMA_FENCING && world->paths[1].state != XPRTRDMA_FENCING;
}

static bool is_ready(const struct world *world, u32 unused)
{
	const struct path *active = world->paths;

	return active->state == XPRTRDMA_READY && is_open(active) && !active->conn.blame &&
	       !world->leaving && !world->closer_waits;
}

static bool is_idle(const struct path *path)
{
	return path->state == XPRTRDMA_IDLE && !path->conn.cm;
}

static bool nothing_waits(const struct world *world, u32 unused)
{
	for (u32 xid = 0; xid < MAX_TASKS; xid++)
		if (world->tasks[xid].phase > RUNNABLE)
			return false;
	return (is_idle(world->paths) || is_ready(world, 0)) && !world->closer_waits &&
	       !calls_in_flight(&world->paths[0].conn) && !calls_in_flight(&world->paths[1].conn);
}

/* The link is back to one connection at most. */
static bool has_settled(const struct world *world, u32 unused)
{
	return !world->moves_for && !world->has_successor && is_idle(&world->paths[1]);
}

static bool has_ended(const struct world *world, u32 xid)
{
	return world->tasks[xid].phase == ABSENT;
}

static const struct goal {
	enum violation failure;
	u32 movers;
	bool (*is_met)(const struct world *world, u32 xid);
	u32 xid;
} goals[] = {
	{ ENDLESS_FENCE, CLIENT, is_not_fencing },
	{ ENDLESS_WAIT, CLIENT | IMPATIENCE, nothing_waits },
	{ NEVER_READY, CLIENT | PEER | OWN_RAIL | DEMAND, is_ready },
	{ NEVER_COMPLETES, CLIENT | PEER | OWN_RAIL | RPC_TIMER, has_ended, 0 },
	{ NEVER_COMPLETES, CLIENT | PEER | OWN_RAIL | RPC_TIMER, has_ended, 1 },
	{ NEVER_COMPLETES, CLIENT | PEER | OWN_RAIL | RPC_TIMER, has_ended, 2 },
	{ ENDLESS_MOVE, CLIENT | PEER | OWN_RAIL | RPC_TIMER, has_settled },
	{ HELD_UP, CLIENT | PEER | OTHER_RAIL | IMPATIENCE | RPC_TIMER, has_ended, 1 },
};

static u32 *find_slot(const struct search *search, const struct world *world)
{
	u32 words[8], mask = 2 * search->node_room - 1, *slot;
	u64 hash = 0;

	static_assert(sizeof(words) == sizeof(*world), "a world has no padding");
	memcpy(words, world, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15;
	for (hash >>= 32; *(slot = &search->index[hash & mask]); hash++)
		if (!memcmp(&search->nodes[*slot - 1].world, world, sizeof(*world)))
			break;
	return slot;
}

static void grow_nodes(struct search *search)
{
	search->node_room = 2 * search->node_room ?: 1024;
	assert(search->node_room <= 1 << 24);
	search->nodes = reallocarray(search->nodes, search->node_room, sizeof(*search->nodes));
	free(search->index);
	search->index = calloc(2 * search->node_room, sizeof(*search->index));
	for (u32 i = 0; i < search->findings.states; i++)
		*find_slot(search, &search->nodes[i].world) = i + 1;
}

static u32 add_node(struct search *search, struct node node)
{
	u32 *slot;

	if (search->findings.states == search->node_room)
		grow_nodes(search);
	slot = find_slot(search, &node.world);
	if (!*slot) {
		search->nodes[search->findings.states++] = node;
		*slot = search->findings.states;
	}
	return *slot - 1;
}

static void add_edge(struct search *search, u32 from, u32 to, enum mover mover)
{
	struct edge edge = { from, to };

	for (size_t i = 0; i < ARRAY_SIZE(goals); i++)
		edge.goals |= !!(goals[i].movers & mover) << i;
	if (!edge.goals || from == to)
		return;
	if (search->edge_count == search->edge_room) {
		search->edge_room = 2 * search->edge_room ?: 1024;
		search->edges = reallocarray(search->edges, search->edge_room, sizeof(edge));
	}
	search->edges[search->edge_count++] = edge;
}

static void note_cell(struct search *search, u32 state, const struct xprtrdma_transition *cell)
{
	if (cell)
		search->findings.cell_used[state][cell - search->scenario->table[state].on] = true;
}

static void make(struct search *search, u32 from, u32 number, u32 at)
{
	const struct step before = { search->scenario, search->nodes[from].world, at };
	const struct move *move = search->moves[number];
	enum mover mover = move->mover == PEER && tasks_are_bound(&before.world, at) ? OWN_RAIL :
										       move->mover;

	for (u32 variant = 0; variant < move->variants && !search->findings.violation; variant++) {
		struct step step = before;
		struct node node;

		if (!move->make(&step, variant))
			continue;
		calls_forget(&step.world);
		link_normalise(&step.world);
		node = (struct node){ step.world, from, number, variant, at };
		search->findings.transitions++;
		search->findings.moves_made |= 1U << number;
		note_cell(search, before.world.paths[at].state, step.cell);
		search->findings.violation = step.violation;
		if (step.violation)
			search->culprit = node;
		else
			add_edge(search, from, add_node(search, node), mover);
	}
}

static void expand(struct search *search, u32 from)
{
	for (u32 number = 0; number < search->findings.moves; number++) {
		make(search, from, number, 0);
		if (uses_spare(search->scenario) && number < search->path_moves)
			make(search, from, number, 1);
	}
}

static void spread_goals(const struct search *search, u8 *reachable)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (u32 i = search->edge_count; i--;) {
			struct edge edge = search->edges[i];
			u8 gained = reachable[edge.to] & edge.goals & ~reachable[edge.from];

			reachable[edge.from] |= gained;
			changed |= gained != 0;
		}
	}
}

static void check_progress(struct search *search)
{
	struct findings *findings = &search->findings;
	u8 *reachable = calloc(findings->states, 1);

	for (u32 node = 0; node < findings->states; node++)
		for (size_t i = 0; i < ARRAY_SIZE(goals); i++)
			reachable[node] |= goals[i].is_met(&search->nodes[node].world, goals[i].xid) << i;
	spread_goals(search, reachable);
	for (size_t i = 0; i < ARRAY_SIZE(goals); i++)
		for (u32 node = 0; node < findings->states && !findings->violation; node++)
			if (!(reachable[node] & 1 << i)) {
				findings->violation = goals[i].failure;
				search->culprit = search->nodes[node];
			}
	free(reachable);
}

static void print_path(const struct search *search, const struct node *node)
{
	if (node->parent == U32_MAX)
		return;
	print_path(search, &search->nodes[node->parent]);
	printf("  %s%s (%u): %s, spare %s\n", node->at ? "on the spare, " : "",
	       search->moves[node->move]->name, node->variant,
	       search->scenario->table[node->world.paths[0].state].name,
	       search->scenario->table[node->world.paths[1].state].name);
}

static void add_moves(struct search *search, const struct move *move)
{
	for (; move->make; move++) {
		assert(search->findings.moves < MAX_MOVES);
		search->moves[search->findings.moves++] = move;
	}
}

struct findings explore(const struct scenario *scenario, bool tell)
{
	struct search search = { scenario };
	struct findings *findings = &search.findings;

	add_moves(&search, worker_moves);
	add_moves(&search, conn_moves);
	search.path_moves = findings->moves;
	add_moves(&search, task_moves);
	add_moves(&search, link_moves);
	add_node(&search, (struct node){ .parent = U32_MAX });
	for (u32 node = 0; node < findings->states && !findings->violation; node++)
		expand(&search, node);
	if (!findings->violation)
		check_progress(&search);
	if (findings->violation && tell) {
		printf("%s after:\n", violation_names[findings->violation]);
		print_path(&search, &search.culprit);
	}
	free(search.nodes);
	free(search.index);
	free(search.edges);
	return *findings;
}
