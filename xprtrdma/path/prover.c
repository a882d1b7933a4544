// SPDX-License-Identifier: GPL-2.0
/*
 * Has a new connection gather the evidence that its rail still owes, before it carries calls.
 * One call is out at a time, so the worker and the receiver take turns with the page.
 */
#include <linux/random.h>
#include <rpcrdma/pages.h>

#include "prover.h"
#include "rails/query.h"
#include "rails/roots.h"

struct xprtrdma_prover {
	struct xprtrdma_query query;
	u64 since;			/* its place among the roots */
	bool has_asked;			/* so the reply is not the greeting's */
	bool is_ending;
	bool is_delayed;		/* the server wants to be asked later */
	struct page *page;		/* for each call, and then its reply */
	u32 length;
};

void xprtrdma_prover_free(struct xprtrdma_path *path)
{
	struct xprtrdma_prover *prover = path->prover;

	path->prover = NULL;
	if (prover && prover->page)
		put_page(prover->page);
	kfree(prover);
}

/* The mount's own rail needs no proof. Only a check asks there, for the reference. */
void xprtrdma_prover_begin(struct xprtrdma_path *path)
{
	struct xprtrdma_prover *prover;
	struct xprtrdma_root root;
	u64 since = 0;

	if ((!path->target.rail && !path->conn->params.is_check) ||
	    !xprtrdma_roots_find_next(path->selector.servers, &path->target, &since, &root))
		return;
	prover = kzalloc(sizeof(*prover), GFP_KERNEL);
	path->prover = prover;
	if (prover)
		prover->page = alloc_page(GFP_KERNEL);
	if (!prover || !prover->page) {
		xprtrdma_prover_free(path);
		xprtrdma_conn_fault(path->conn, RPCRDMA_CAUSE(NO_MEMORY));
		return;
	}
	prover->since = since;
	prover->query.nonce = get_random_u64();
	xprtrdma_conn_raise(path->conn, XPRTRDMA_ON_UNPROVEN);
}

void xprtrdma_prover_on_reply(struct xprtrdma_conn *conn, const struct xprtrdma_answer *answer)
{
	struct xprtrdma_prover *prover = xprtrdma_path_of(conn)->prover;
	struct xdr_buf copy;

	if (prover) {
		prover->length = min_t(u32, answer->length, PAGE_SIZE);
		xdr_buf_init(&copy, page_address(prover->page), prover->length);
		rpcrdma_copy_to_xdr(&copy, 0, answer->pages, answer->offset, prover->length);
	}
	WRITE_ONCE(conn->greeted, true);
	xprtrdma_conn_raise(conn, XPRTRDMA_ON_GREETED);
}

static void xprtrdma_prover_ask(struct xprtrdma_path *path)
{
	struct xprtrdma_prover *prover = path->prover;
	struct rpcrdma_cursor cursor = { &prover->page, .end = PAGE_SIZE };
	struct xdr_buf message;
	struct xprtrdma_own_call call = {
		get_random_u32(), .timeout_ms = XPRTRDMA_PROOF_TIMEOUT_MS, .message = &message,
	};

	xprtrdma_query_encode(&prover->query, &cursor, call.xid);
	xdr_buf_init(&message, page_address(prover->page), cursor.offset);
	message.len = cursor.offset;
	prover->has_asked = true;
	if (path->conn->protocol->send_own_call(path->conn, &call))
		xprtrdma_conn_fault(path->conn, RPCRDMA_CAUSE(NO_MEMORY));
}

static void xprtrdma_prover_conclude(struct xprtrdma_path *path)
{
	enum rpcrdma_reason fault = path->prover->is_delayed ? RPCRDMA_CAUSE_PROOF_DELAYED :
				    xprtrdma_roots_conclude(path->selector.servers, &path->target);

	if (fault)
		xprtrdma_conn_fault(path->conn, (struct rpcrdma_cause){ fault });
	else
		xprtrdma_conn_raise(path->conn, XPRTRDMA_ON_PROVEN);
}

static void xprtrdma_prover_turn_to_next_root(struct xprtrdma_path *path)
{
	struct xprtrdma_servers *servers = path->selector.servers;
	struct xprtrdma_prover *prover = path->prover;
	struct xprtrdma_query *query = &prover->query;

	if (prover->has_asked)
		xprtrdma_roots_note(servers, &path->target, &query->root, query->evidence);
	prover->is_ending = !xprtrdma_roots_find_next(servers, &path->target, &prover->since,
						      &query->root);
	if (prover->is_ending)
		xprtrdma_query_begin_end(query);
	else
		xprtrdma_query_begin_root(query);
}

void xprtrdma_prover_advance(struct xprtrdma_path *path)
{
	struct xprtrdma_prover *prover = path->prover;
	struct rpcrdma_cursor reply = { &prover->page, .end = prover->length };

	if (prover->has_asked && !xprtrdma_query_decode(&prover->query, &reply)) {
		prover->is_delayed = true;
		prover->is_ending = true;
		xprtrdma_query_begin_end(&prover->query);
	}
	if (!prover->query.step && !prover->is_ending)
		xprtrdma_prover_turn_to_next_root(path);
	if (prover->query.step)
		xprtrdma_prover_ask(path);
	else
		xprtrdma_prover_conclude(path);
}
