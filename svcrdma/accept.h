/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_ACCEPT_H
#define SVCRDMA_ACCEPT_H

#include <linux/sunrpc/svc_xprt.h>

enum svcrdma_accept_stage {
	SVCRDMA_AWAITS_KEY,		/* see proof.c */
	SVCRDMA_REQUESTED,		/* waits for its turn */
	SVCRDMA_SETTING_UP,
	SVCRDMA_SET_UP,			/* waits for an nfsd thread */
	SVCRDMA_HANDED_OVER,		/* but nfsd may yet evict it */
	SVCRDMA_ACCEPT_STAGES,		/* it has left the queue */
};

/* A connection's place in its listener's queue, whose lock guards it. */
struct svcrdma_accept_entry {
	struct svcrdma_accept_queue *queue;
	struct list_head node;
	enum svcrdma_accept_stage stage;
	struct svcrdma_accept_lane *lane;
	unsigned long handed_over_at;
};

struct svcrdma_conn;

/* For the listener. */
struct svcrdma_accept_queue *svcrdma_accept_create(struct svc_xprt *listener);
bool svcrdma_accept_is_full(const struct svcrdma_accept_queue *queue);
void svcrdma_accept_add(struct svcrdma_accept_queue *queue, struct svcrdma_conn *conn);
void svcrdma_accept_admit(struct svcrdma_conn *conn);
struct svcrdma_conn *svcrdma_accept_take(struct svcrdma_accept_queue *queue);
void svcrdma_accept_close(struct svcrdma_accept_queue *queue);
void svcrdma_accept_put(struct svcrdma_accept_queue *queue);

/* For the connection's worker. */
void svcrdma_accept_set_up(struct svcrdma_conn *conn);
void svcrdma_accept_leave(struct svcrdma_conn *conn);

#endif
