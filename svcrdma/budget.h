/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_BUDGET_H
#define SVCRDMA_BUDGET_H

#include <linux/list.h>
#include <linux/workqueue.h>

/* The whole budget, or one client's share of it. */
struct svcrdma_account {
	u64 used;
	struct list_head waiting;
	struct list_head node;		/* of a share, while claims wait for it */
};

enum svcrdma_claim_state {
	SVCRDMA_CLAIM_NONE,
	SVCRDMA_CLAIM_AWAITS_SHARE,
	SVCRDMA_CLAIM_AWAITS_BUDGET,
	SVCRDMA_CLAIM_GRANTED,
};

/* A connection's place in the queue. It asks for one call at a time. */
struct svcrdma_claim {
	struct list_head node;
	struct svcrdma_account *share;
	enum svcrdma_claim_state state;
	u32 bytes;
	struct work_struct granted;	/* runs when a claim that had to wait can be taken */
};

void svcrdma_account_init(struct svcrdma_account *account);
bool svcrdma_budget_take(struct svcrdma_claim *claim, u32 bytes);
void svcrdma_budget_return(struct svcrdma_account *share, u32 bytes);
void svcrdma_budget_call_back(struct svcrdma_claim *claim);
void svcrdma_budget_withdraw(struct svcrdma_claim *claim);

#endif
