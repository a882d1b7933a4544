/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LINEAGE_H
#define SVCRDMA_LINEAGE_H

#include "cache.h"
#include "conn.h"

/* All connections of one of our client's transports, on whichever rail. */
struct svcrdma_lineage {
	/* Under the table's lock. */
	struct hlist_node node;
	struct list_head unused;
	unsigned long unused_since;
	u32 users;
	struct svcrdma_conn *latest;	/* NULL once it is shut */
	u32 generation;			/* of the latest; also read without the lock */

	const struct net *net;		/* only compared */
	u8 name[RPCRDMA_LINEAGE_NAME_SIZE];
	struct svcrdma_running running;
	struct svcrdma_cache cache;

	/* Where nfsd now sends callbacks, and when it last did. Neither has a lock. */
	u32 callback_generation;
	unsigned long called_back_at;
};

static inline bool svcrdma_lineage_has_replaced(const struct svcrdma_lineage *lineage,
						const struct svcrdma_conn *conn)
{
	return READ_ONCE(lineage->generation) != svcrdma_conn_generation(conn);
}

struct rpcrdma_cause svcrdma_lineage_take_over(struct svcrdma_conn *conn);
void svcrdma_lineage_leave(struct svcrdma_conn *conn);
void svcrdma_lineage_put(struct svcrdma_lineage *lineage);
void svcrdma_lineage_make_room(void);
void svcrdma_lineage_forget_all(void);

#endif
