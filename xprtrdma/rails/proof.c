// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a rail leads to a mount's server, and that lets us use the mount from there.
 *
 * A server that knows the NFSv4.1 session is the same. Otherwise there is only evidence:
 * servers that were set up alike have the same file handles, and differ in the root's ctime.
 * That can grow at any time, so it must equal the reference, or lie between two references that
 * were taken just before and just after. A root that fails there too says nothing of any rail.
 *
 * The caller holds the lock of the namespace's servers. Nothing here sleeps or touches a device.
 */
#include "proof.h"

void xprtrdma_proof_forget(struct xprtrdma_proof *proof, u32 rail)
{
	proof->evidence[rail] = (struct xprtrdma_evidence){};
	proof->verdicts[rail] = XPRTRDMA_UNSEEN;
	proof->doubted_by[rail] = 0;
	proof->settled &= ~(1U << rail);
	proof->excused &= ~(1U << rail);
}

/* Has every rail that is not proven for good asked again, and the reference too. */
void xprtrdma_proof_reopen(struct xprtrdma_proof *proof)
{
	u32 rail, excused = proof->excused;

	for (rail = 0; rail < RPCRDMA_MAX_RAILS; rail++)
		if (!(proof->settled & 1U << rail))
			xprtrdma_proof_forget(proof, rail);
	proof->excused = excused;
	proof->has_excused = false;
}

s64 xprtrdma_proof_least_ctime(const struct xprtrdma_proof *proof)
{
	return proof->evidence[0].finding == XPRTRDMA_FOUND ? proof->evidence[0].ctime : 0;
}

static bool xprtrdma_proof_has_later_reference(const struct xprtrdma_proof *proof, u32 rail)
{
	return proof->evidence[0].number > proof->evidence[rail].number;
}

bool xprtrdma_proof_needs_reference(const struct xprtrdma_proof *proof, u32 rail)
{
	return proof->evidence[rail].number && proof->verdicts[rail] != XPRTRDMA_PROVEN &&
	       !xprtrdma_proof_has_later_reference(proof, rail);
}

static enum xprtrdma_verdict xprtrdma_proof_compare(const struct xprtrdma_proof *proof, u32 rail)
{
	const struct xprtrdma_evidence *seen = &proof->evidence[rail], *reference = proof->evidence;
	bool is_later = xprtrdma_proof_has_later_reference(proof, rail);
	bool has_reference = reference->number && reference->finding == XPRTRDMA_FOUND;
	bool is_found = seen->finding == XPRTRDMA_FOUND;

	if (seen->finding == XPRTRDMA_FOREIGN ||
	    (is_later && reference->knows_session && seen->lacks_session))
		return XPRTRDMA_WRONG_SERVER;
	if (is_later && has_reference && is_found && !seen->knows_session &&
	    seen->ctime > reference->ctime)
		return XPRTRDMA_WRONG_SERVER;
	if (seen->finding == XPRTRDMA_REFUSED ||
	    (has_reference && (is_found ? reference->access & ~seen->access : is_later)))
		return XPRTRDMA_NOT_EXPORTED;
	if (is_later && has_reference && is_found && !seen->knows_session &&
	    seen->ctime < reference->ctime &&
	    (!proof->doubted_by[rail] || seen->number < proof->doubted_by[rail]))
		return XPRTRDMA_UNSEEN;
	if (is_later || (has_reference && is_found &&
			 (seen->knows_session ||
			  (!reference->knows_session && seen->ctime == reference->ctime))))
		return XPRTRDMA_PROVEN;
	/* What only the reference could show, only the reference can take back. */
	if (proof->verdicts[rail] == XPRTRDMA_WRONG_SERVER && reference->number && !seen->knows_session)
		return XPRTRDMA_WRONG_SERVER;
	return XPRTRDMA_PLAUSIBLE;
}

/* One server would fail the root in the same way on both rails, and know the session on both. */
static bool xprtrdma_proof_is_excused(const struct xprtrdma_proof *proof, u32 rail)
{
	const struct xprtrdma_evidence *seen = &proof->evidence[rail], *reference = proof->evidence;

	return xprtrdma_proof_has_later_reference(proof, rail) &&
	       reference->finding >= max_t(u32, XPRTRDMA_REFUSED, seen->finding) &&
	       !(reference->knows_session && seen->lacks_session);
}

/* Rail 0 may not be there to fail the root again. */
static bool xprtrdma_proof_was_excused(const struct xprtrdma_proof *proof, u32 rail)
{
	return !proof->evidence[0].number && proof->excused & 1U << rail &&
	       proof->evidence[rail].finding >= XPRTRDMA_REFUSED;
}

/* A rail to the mount's own address, by the usual route, has the mount's own rights. */
void xprtrdma_proof_judge(struct xprtrdma_proof *proof, u32 rail, bool is_own_address)
{
	const struct xprtrdma_evidence *seen = &proof->evidence[rail];
	enum xprtrdma_verdict verdict = XPRTRDMA_PROVEN;

	if (proof->settled & 1U << rail || !seen->number)
		return;
	if (xprtrdma_proof_is_excused(proof, rail)) {
		proof->has_excused = true;
		proof->excused |= 1U << rail;
		proof->verdicts[rail] = XPRTRDMA_PROVEN;
		return;
	}
	if (xprtrdma_proof_has_later_reference(proof, rail))
		proof->excused &= ~(1U << rail);
	if (!is_own_address || seen->finding == XPRTRDMA_FOREIGN)
		verdict = xprtrdma_proof_was_excused(proof, rail) ? XPRTRDMA_PLAUSIBLE :
			  xprtrdma_proof_compare(proof, rail);
	proof->verdicts[rail] = verdict;
	if (verdict != XPRTRDMA_PLAUSIBLE)
		proof->doubted_by[rail] = verdict == XPRTRDMA_UNSEEN ? proof->evidence[0].number : 0;
	if (verdict == XPRTRDMA_PROVEN)
		proof->settled |= 1U << rail;
}
