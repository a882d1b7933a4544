// SPDX-License-Identifier: GPL-2.0
/*
 * The roots of a server's mounts, and what their proofs come to for each of its rails.
 */
#include <linux/slab.h>

#include <linux/nfs.h>

#include "base/clock.h"
#include "news.h"
#include "roots.h"

/* Further mounts of one server go unchecked. */
#define MAX_ROOTS		256
#define LIST_INTERVAL_MS	5000
/* A mount that is being made has no root yet. One check will do, if it waits so long for that. */
#define FIRST_ROOT_MS		2000
/* A pNFS data server never has one. */
#define NO_ROOT_MS		30000
/* One list can miss a root that is busy. */
#define MISSED_MS		(LIST_INTERVAL_MS * 3 / 2)
/* A root may have failed on every rail only for a moment. If it is stale for good, this grows. */
#define REOPEN_MS		60000ULL
#define MAX_REOPEN_SHIFT	8U

static bool xprtrdma_roots_are_absent(const struct xprtrdma_server *server, u32 within_ms, u64 at)
{
	return !server->root_count &&
	       (!server->roots_wanted_since || at < server->roots_wanted_since + within_ms);
}

/* A list that is held up shows nothing. */
static bool xprtrdma_roots_may_come(const struct xprtrdma_server *server)
{
	return xprtrdma_roots_are_absent(server, NO_ROOT_MS, server->roots_listed_at);
}

bool xprtrdma_roots_are_awaited(const struct xprtrdma_server *server)
{
	return xprtrdma_rails_count(&server->rails) > 1 &&
	       xprtrdma_roots_are_absent(server, FIRST_ROOT_MS, xprtrdma_now());
}

static enum rpcrdma_reason xprtrdma_roots_fault(enum xprtrdma_verdict verdict)
{
	if (verdict == XPRTRDMA_WRONG_SERVER)
		return RPCRDMA_CAUSE_WRONG_SERVER;
	return verdict == XPRTRDMA_NOT_EXPORTED ? RPCRDMA_CAUSE_NOT_EXPORTED : RPCRDMA_CAUSE_NONE;
}

static enum xprtrdma_verdict xprtrdma_roots_worst(const struct xprtrdma_server *server, u32 number)
{
	enum xprtrdma_verdict worst = XPRTRDMA_PROVEN;
	struct xprtrdma_server_root *root;

	list_for_each_entry(root, &server->roots, node)
		worst = max_t(u32, worst, root->proof.verdicts[number]);
	return worst;
}

/* A rail is not called wrong, nor taken back, while the mount's own can still be asked. */
static void xprtrdma_roots_assess_rail(struct xprtrdma_server *server, u32 number)
{
	const struct xprtrdma_rail_spec *spec = &server->specs[number];
	struct xprtrdma_rail *own = server->rails.rail, *rail = own + number;
	bool is_own_address = xprtrdma_server_is_at(server, &spec->to) && !spec->from.ss_family &&
			      (!spec->tcp_port || spec->tcp_port == NFS_PORT);
	bool can_ask = own->health < XPRTRDMA_RAIL_DRAINED, needs_reference = false;
	struct xprtrdma_server_root *root;
	enum xprtrdma_verdict worst;

	rail->awaits_proof = false;
	list_for_each_entry(root, &server->roots, node) {
		xprtrdma_proof_judge(&root->proof, number, is_own_address);
		rail->awaits_proof |= root->proof.verdicts[number] == XPRTRDMA_UNSEEN;
		needs_reference |= can_ask && xprtrdma_proof_needs_reference(&root->proof, number);
	}
	own->awaits_proof |= needs_reference;
	worst = xprtrdma_roots_worst(server, number);
	rail->is_unproven = worst > XPRTRDMA_PLAUSIBLE || needs_reference ||
			    (can_ask && xprtrdma_roots_may_come(server));
	if (!needs_reference && worst != XPRTRDMA_UNSEEN &&
	    xprtrdma_rail_set_fault(rail, xprtrdma_roots_fault(worst), xprtrdma_now()))
		xprtrdma_news_tell(server, number, &(struct rpcrdma_cause){ rail->fault });
}

/* After every change of the roots, of their evidence, or of the health of rail 0. */
void xprtrdma_roots_assess(struct xprtrdma_server *server)
{
	u32 number;

	lockdep_assert_held(&server->servers->lock);
	server->rails.rail[0].awaits_proof = false;
	xprtrdma_for_each_rail(number, &server->rails)
		if (number)
			xprtrdma_roots_assess_rail(server, number);
}

/* NULL if there is nothing to prove, or the rail has failed to. */
const char *xprtrdma_roots_proof_name(const struct xprtrdma_server *server, u32 number)
{
	const struct xprtrdma_rail *rail = &server->rails.rail[number];
	struct xprtrdma_server_root *root;

	if (!number || rail->fault || list_empty(&server->rails.users))
		return NULL;
	if (rail->is_unproven || xprtrdma_roots_may_come(server))
		return "pending";
	list_for_each_entry(root, &server->roots, node)
		if (!root->proof.evidence[number].knows_session)
			return "evidence";
	return server->root_count ? "session" : NULL;
}

/* Returns the server, if it has any use for roots. */
static struct xprtrdma_server *xprtrdma_roots_lock(struct xprtrdma_servers *servers,
						   const struct sockaddr_storage *address)
	__acquires(&servers->lock)
{
	struct xprtrdma_server *server;

	spin_lock(&servers->lock);
	server = xprtrdma_server_find(servers, address);
	if (!server || list_empty(&server->rails.users) || xprtrdma_rails_count(&server->rails) == 1)
		return NULL;
	return server;
}

bool xprtrdma_roots_are_due(struct xprtrdma_servers *servers, const struct sockaddr_storage *address)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock(servers, address);
	u64 now = xprtrdma_now();
	bool are_due = false;

	if (server) {
		server->roots_wanted_since = server->roots_wanted_since ?: now;
		are_due = xprtrdma_roots_may_come(server) ||
			  now >= server->roots_listed_at + LIST_INTERVAL_MS;
		/* The list may be held up, and a rail is new or has been reset. */
		xprtrdma_roots_assess(server);
	}
	spin_unlock(&servers->lock);
	return are_due;
}

static struct xprtrdma_server_root *xprtrdma_roots_find(struct xprtrdma_server *server,
							const struct xprtrdma_root *root)
{
	struct xprtrdma_server_root *known;

	list_for_each_entry(known, &server->roots, node)
		if (known->root.version == root->version &&
		    known->root.minor_version == root->minor_version &&
		    known->root.handle_size == root->handle_size &&
		    !memcmp(known->root.handle, root->handle, root->handle_size))
			return known;
	return NULL;
}

static bool xprtrdma_roots_share_session(const struct xprtrdma_root *one,
					 const struct xprtrdma_root *other)
{
	return !memcmp(one->session, other->session, sizeof(one->session));
}

static void xprtrdma_roots_update(struct xprtrdma_server_root *known, const struct xprtrdma_root *root)
{
	u64 now = xprtrdma_now();

	/* Evidence on different sessions cannot be compared. */
	if (!xprtrdma_roots_share_session(&known->root, root))
		xprtrdma_proof_reopen(&known->proof);
	if (known->proof.has_excused &&
	    now >= known->judged_at + (REOPEN_MS << min(known->reopenings, MAX_REOPEN_SHIFT))) {
		known->reopenings++;
		xprtrdma_proof_reopen(&known->proof);
	}
	known->root = *root;
	known->listed_at = now;
}

void xprtrdma_roots_add(struct xprtrdma_servers *servers, const struct sockaddr_storage *address,
			const struct xprtrdma_root *root)
{
	struct xprtrdma_server_root *known, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	struct xprtrdma_server *server = xprtrdma_roots_lock(servers, address);
	u32 number;

	known = server ? xprtrdma_roots_find(server, root) : NULL;
	if (server && !known && fresh && server->root_count < MAX_ROOTS) {
		swap(known, fresh);
		for (number = 0; number < RPCRDMA_MAX_RAILS; number++)
			xprtrdma_proof_forget(&known->proof, number);
		list_add_tail(&known->node, &server->roots);
		server->root_count++;
	}
	if (known)
		xprtrdma_roots_update(known, root);
	spin_unlock(&servers->lock);
	kfree(fresh);
}

void xprtrdma_roots_end_list(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address, u64 began)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock(servers, address);
	struct xprtrdma_server_root *root, *next;

	if (server) {
		list_for_each_entry_safe(root, next, &server->roots, node)
			if (root->listed_at + MISSED_MS < began)
				xprtrdma_server_drop_root(server, root);
		server->roots_listed_at = xprtrdma_now();
		xprtrdma_roots_assess(server);
	}
	spin_unlock(&servers->lock);
}

static bool xprtrdma_roots_is_wanted(const struct xprtrdma_server *server,
				     const struct xprtrdma_proof *proof, u32 number)
{
	u32 other;

	if (number)
		return proof->verdicts[number] >= XPRTRDMA_UNSEEN;
	xprtrdma_for_each_rail(other, &server->rails)
		if (other && xprtrdma_proof_needs_reference(proof, other))
			return true;
	return false;
}

static struct xprtrdma_server *xprtrdma_roots_lock_target(struct xprtrdma_servers *servers,
							  const struct xprtrdma_target *target)
	__acquires(&servers->lock)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock(servers, &target->server);

	return server && xprtrdma_server_has_rail(server, target) ? server : NULL;
}

/* Returns false if no root is left to ask about. Each comes once, whatever its evidence shows. */
bool xprtrdma_roots_find_next(struct xprtrdma_servers *servers, const struct xprtrdma_target *target,
			      u64 *since, struct xprtrdma_root *root)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock_target(servers, target);
	struct xprtrdma_server_root *known;
	bool found = false;

	if (!server)
		goto unlock;
	*since = *since ?: ++server->last_evidence;
	list_for_each_entry(known, &server->roots, node) {
		found = known->proof.evidence[target->rail].number < *since &&
			xprtrdma_roots_is_wanted(server, &known->proof, target->rail);
		if (found) {
			*root = known->root;
			if (target->rail)
				root->ctime = max(root->ctime, xprtrdma_proof_least_ctime(&known->proof));
			break;
		}
	}
unlock:
	spin_unlock(&servers->lock);
	return found;
}

void xprtrdma_roots_note(struct xprtrdma_servers *servers, const struct xprtrdma_target *target,
			 const struct xprtrdma_root *root, struct xprtrdma_evidence evidence)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock_target(servers, target);
	struct xprtrdma_server_root *known = server ? xprtrdma_roots_find(server, root) : NULL;

	if (known && xprtrdma_roots_share_session(&known->root, root)) {
		known->judged_at = xprtrdma_now();
		evidence.number = ++server->last_evidence;
		known->proof.evidence[target->rail] = evidence;
		xprtrdma_roots_assess(server);
	}
	spin_unlock(&servers->lock);
}

/* Why the connection must carry no calls, if it must not. */
enum rpcrdma_reason xprtrdma_roots_conclude(struct xprtrdma_servers *servers,
					    const struct xprtrdma_target *target)
{
	struct xprtrdma_server *server = xprtrdma_roots_lock_target(servers, target);
	enum rpcrdma_reason fault = RPCRDMA_CAUSE_NONE;

	if (server && target->rail)
		fault = xprtrdma_roots_fault(xprtrdma_roots_worst(server, target->rail));
	/* The next check, or a move, may have been waiting for this. */
	if (server)
		xprtrdma_server_alert(server);
	spin_unlock(&servers->lock);
	return fault;
}
