/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_PATH_H
#define XPRTRDMA_PATH_PATH_H

#include <rpcrdma/ping.h>

#include "conn/conn.h"
#include "demand.h"
#include "fsm.h"
#include "patience.h"
#include "rails/selector.h"

/* For each call. nfsd may have to ask mountd about a new source address, as for a whole cluster. */
#define XPRTRDMA_PROOF_TIMEOUT_MS 20000

struct xprtrdma_path;

/*
 * The owner's part in the table's actions. The path's worker calls these, and holds no
 * lock. Those of the second group are optional.
 */
struct xprtrdma_path_ops {
	enum xprtrdma_demand (*demand)(struct xprtrdma_path *path);
	/* Sets path->target, and what of @params is not the target's. */
	int (*prepare)(struct xprtrdma_path *path, struct xprtrdma_conn_params *params);
	void (*greet)(struct xprtrdma_path *path);
	void (*open)(struct xprtrdma_path *path);
	/* The connection is fenced, or there never was one. Its calls are lost. */
	void (*end)(struct xprtrdma_path *path, const struct rpcrdma_cause *cause);
	void (*wake)(struct xprtrdma_path *path);

	void (*watch)(struct xprtrdma_path *path);
	/* Send no new call, and raise QUIET once none is left. */
	void (*hold)(struct xprtrdma_path *path);
	/* That has taken too long. Let calls flow again, or fault the connection. */
	void (*stay)(struct xprtrdma_path *path);
	/* Afterwards nobody sends on the connection. */
	void (*shut)(struct xprtrdma_path *path);
	/* It is gone. @refusal is for callers that will not wait for the next. */
	void (*release)(struct xprtrdma_path *path, int refusal);
};

/* The worker's record of one attempt, and of the connection that it makes. */
struct xprtrdma_attempt {
	u64 started_at;
	struct xprtrdma_patience patience;
	struct rpcrdma_ping *ping;	/* to its own target */
	struct rpcrdma_ping *inquiry;
	struct rpcrdma_ping *rail_pings[RPCRDMA_MAX_RAILS];
	u32 overtaken_on;		/* a rail, or XPRTRDMA_NO_RAIL */
	bool was_querying;		/* when it was overtaken */
	enum rpcrdma_reason moves_for;
	enum xprtrdma_state last_state;	/* before the present one, or before FENCING */
};

/* One connection at a time to a server, and the worker that makes, watches and ends it. */
struct xprtrdma_path {
	struct xprtrdma_conn_owner owner;
	const struct xprtrdma_path_ops *ops;
	void *context;
	u32 xprt_id;			/* for reports */
	struct xprtrdma_selector selector;
	unsigned long events;

	/* Only the worker changes these. Others read them under the lock, in process context. */
	spinlock_t lock;
	struct xprtrdma_conn *conn;
	bool was_open;
	enum xprtrdma_state state;
	u64 state_since;

	/* The worker's own. */
	struct xprtrdma_target target;
	struct xprtrdma_attempt attempt;
	struct xprtrdma_prover *prover;	/* while its connection gathers evidence */
	unsigned long deadline;
	struct xprtrdma_backoff backoff;
	u32 backoff_delay;
	unsigned long returns_at;	/* on a standing demand */
	bool closing;
	struct completion closed;
};

static inline struct xprtrdma_path *xprtrdma_path_of(const struct xprtrdma_conn *conn)
{
	return container_of(conn->owner, struct xprtrdma_path, owner);
}

/* From any context. */
void xprtrdma_path_kick(struct xprtrdma_path *path);
void xprtrdma_path_raise(struct xprtrdma_path *path, enum xprtrdma_event event);
void xprtrdma_path_hasten(struct xprtrdma_path *path);

void xprtrdma_path_fault(struct xprtrdma_path *path, struct rpcrdma_cause cause);
void xprtrdma_path_close(struct xprtrdma_path *path);
void xprtrdma_path_await_close(struct xprtrdma_path *path);

/* From the owner's watch(). */
void xprtrdma_path_probe_after(struct xprtrdma_path *path, u32 idle_ms);
void xprtrdma_path_move(struct xprtrdma_path *path, enum rpcrdma_reason reason);

#endif
