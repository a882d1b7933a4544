/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_PROOF_H
#define SVCRDMA_PROOF_H

#include <rpcrdma/proof.h>

/* What a connection that claims to be our client's has to show. */
struct svcrdma_proof {
	siphash_key_t key;
	u64 challenge;
	u64 answer;				/* in the greeting, right or wrong */
	bool answered;
	bool given;
	struct svcrdma_delivery *delivery;	/* these two are under the deliveries' lock */
	struct list_head node;
};

struct svcrdma_conn;

int svcrdma_proof_create_workqueue(void);
void svcrdma_proof_destroy_workqueue(void);
void svcrdma_proof_begin(struct svcrdma_conn *conn);
void svcrdma_proof_leave(struct svcrdma_conn *conn);
void svcrdma_proof_check(struct svcrdma_conn *conn, u64 answer);

#endif
