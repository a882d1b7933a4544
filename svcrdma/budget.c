// SPDX-License-Identifier: GPL-2.0
/*
 * Bounds the data in flight over all connections. A call is charged for all of its
 * chunks before they are pulled and before nfsd sees it, so no thread ever waits here.
 *
 * Connections take turns, and one client address gets only a share of what is left,
 * so that clients which are dead or slow cannot keep the others waiting.
 *
 * svcrdma_budget_lock guards every account and claim.
 */
#include <linux/spinlock.h>

#include "budget.h"
#include "tunables.h"

/* A lone client thus gets a quarter of the whole. */
#define SHARES_OF_THE_REST	3
/* Each return lets so many other shares see whether they have grown. */
#define SHARES_REVIEWED		4

static DEFINE_SPINLOCK(svcrdma_budget_lock);
static struct svcrdma_account svcrdma_budget = { .waiting = LIST_HEAD_INIT(svcrdma_budget.waiting) };
static LIST_HEAD(svcrdma_short_shares);

void svcrdma_account_init(struct svcrdma_account *account)
{
	account->used = 0;
	INIT_LIST_HEAD(&account->waiting);
	INIT_LIST_HEAD(&account->node);
}

/* Charges the claim that has waited longest, if it fits. An empty account takes any. */
static struct svcrdma_claim *svcrdma_account_serve(struct svcrdma_account *account, u64 limit)
{
	struct svcrdma_claim *claim = list_first_entry_or_null(&account->waiting,
							       struct svcrdma_claim, node);

	lockdep_assert_held(&svcrdma_budget_lock);
	if (!claim || (account->used && account->used + claim->bytes > limit))
		return NULL;
	account->used += claim->bytes;
	list_del(&claim->node);
	return claim;
}

/* Not once it is withdrawn. */
void svcrdma_budget_call_back(struct svcrdma_claim *claim)
{
	queue_work(system_highpri_wq, &claim->granted);
}

/* @taker needs no telling. */
static void svcrdma_budget_serve(struct svcrdma_account *share, const struct svcrdma_claim *taker)
{
	u64 limit = (u64)svcrdma_tunable(data_budget_mib) << 20;
	u64 rest = limit - min(limit, svcrdma_budget.used);
	struct svcrdma_claim *claim;

	lockdep_assert_held(&svcrdma_budget_lock);
	while ((claim = svcrdma_account_serve(share, div_u64(rest, SHARES_OF_THE_REST)))) {
		claim->state = SVCRDMA_CLAIM_AWAITS_BUDGET;
		list_add_tail(&claim->node, &svcrdma_budget.waiting);
	}
	if (list_empty(&share->waiting))
		list_del_init(&share->node);
	else
		list_move_tail(&share->node, &svcrdma_short_shares);
	while ((claim = svcrdma_account_serve(&svcrdma_budget, limit))) {
		claim->state = SVCRDMA_CLAIM_GRANTED;
		if (claim != taker)
			svcrdma_budget_call_back(claim);
	}
}

static void svcrdma_budget_pass_on(struct svcrdma_account *share)
{
	int i;

	for (i = 0; share && i <= SHARES_REVIEWED; i++) {
		svcrdma_budget_serve(share, NULL);
		share = list_first_entry_or_null(&svcrdma_short_shares, struct svcrdma_account, node);
	}
}

/* Returns false if the claim waits. The caller then asks for the same @bytes until it has them. */
bool svcrdma_budget_take(struct svcrdma_claim *claim, u32 bytes)
{
	bool granted;

	spin_lock(&svcrdma_budget_lock);
	if (claim->state == SVCRDMA_CLAIM_NONE) {
		claim->state = SVCRDMA_CLAIM_AWAITS_SHARE;
		claim->bytes = bytes;
		list_add_tail(&claim->node, &claim->share->waiting);
	}
	if (claim->state == SVCRDMA_CLAIM_AWAITS_SHARE)
		svcrdma_budget_serve(claim->share, claim);
	granted = claim->state == SVCRDMA_CLAIM_GRANTED;
	if (granted)
		claim->state = SVCRDMA_CLAIM_NONE;
	spin_unlock(&svcrdma_budget_lock);
	return granted;
}

void svcrdma_budget_return(struct svcrdma_account *share, u32 bytes)
{
	if (!bytes)
		return;
	spin_lock(&svcrdma_budget_lock);
	WARN_ON_ONCE(bytes > share->used || bytes > svcrdma_budget.used);
	share->used -= bytes;
	svcrdma_budget.used -= bytes;
	svcrdma_budget_pass_on(share);
	spin_unlock(&svcrdma_budget_lock);
}

/* For a connection that asks no more. Afterwards its work neither runs nor is queued. */
void svcrdma_budget_withdraw(struct svcrdma_claim *claim)
{
	spin_lock(&svcrdma_budget_lock);
	if (claim->state == SVCRDMA_CLAIM_GRANTED)
		svcrdma_budget.used -= claim->bytes;
	else if (claim->state != SVCRDMA_CLAIM_NONE)
		list_del(&claim->node);
	if (claim->state >= SVCRDMA_CLAIM_AWAITS_BUDGET)
		claim->share->used -= claim->bytes;
	claim->state = SVCRDMA_CLAIM_NONE;
	svcrdma_budget_pass_on(claim->share);
	spin_unlock(&svcrdma_budget_lock);
	cancel_work_sync(&claim->granted);
}
