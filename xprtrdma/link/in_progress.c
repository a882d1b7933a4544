// SPDX-License-Identifier: GPL-2.0
/*
 * A resent NFSv4.1 call whose original is still in progress. The server then fails its
 * SEQUENCE with NFS4ERR_DELAY (RFC 8881, 2.10.6.2), and NFS would wait 15 s before it
 * asks again, with the whole session drained behind it. So we ask sooner, a few times.
 *
 * Each original holds one of nfsd's threads, so a whole cluster has few such calls.
 */
#include <linux/types.h>
#include <linux/nfs.h>
#include <linux/nfs4.h>
#include <linux/sunrpc/auth.h>

#include "base/rpc_reply.h"
#include "in_progress.h"
#include "slot.h"

/* The pauses double, and add up to 12.7 s. */
#define FIRST_PAUSE_MS	100U
#define MAX_PAUSES	7

/* Nothing is verified, since a forged reply can only have the call sent again. krb5p hides it. */
static bool xprtrdma_in_progress_is_reported(const struct rpc_rqst *rqst,
					     const struct xprtrdma_answer *answer)
{
	struct rpcrdma_cursor reply = { answer->pages, answer->offset,
					answer->offset + answer->length };

	if (!xprtrdma_rpc_reply_is_accepted(&reply) || rpcrdma_get(&reply) != RPC_SUCCESS)
		return false;
	/* The length and the sequence number of the signed body. */
	if (rqst->rq_cred->cr_auth->au_flavor == RPC_AUTH_GSS_KRB5I)
		rpcrdma_skip(&reply, 2 * RPCRDMA_WORD);
	if (rpcrdma_get(&reply) != NFS4ERR_DELAY)
		return false;
	/* After the tag, one result. */
	rpcrdma_skip(&reply, rpcrdma_get(&reply));
	return rpcrdma_get(&reply) == 1 && rpcrdma_get(&reply) == OP_SEQUENCE &&
	       rpcrdma_get(&reply) == NFS4ERR_DELAY && !reply.overrun;
}

/* Returns true if the call is to be sent again, and NFS is not to see @answer. */
bool xprtrdma_in_progress_defer(struct xprtrdma_link *link, struct rpc_rqst *rqst,
				const struct xprtrdma_answer *answer)
{
	const struct rpc_clnt *client = rqst->rq_task->tk_client;
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);

	lockdep_assert_held(&link->xprt.queue_lock);
	if (!slot->record.resent || slot->pauses == MAX_PAUSES || client->cl_prog != NFS_PROGRAM ||
	    client->cl_vers != 4 || !xprtrdma_in_progress_is_reported(rqst, answer))
		return false;
	spin_lock(&link->lock);
	slot->paused_until = xprtrdma_now() + (FIRST_PAUSE_MS << slot->pauses++);
	spin_unlock(&link->lock);
	xprtrdma_slot_resend(rqst);
	return true;
}
