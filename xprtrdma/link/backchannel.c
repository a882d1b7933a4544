// SPDX-License-Identifier: GPL-2.0
/*
 * NFSv4.1 callbacks (RFC 8167): calls from the server, and our replies. Both are
 * inline, and have credits and Receives of their own.
 */
#include <linux/sched/mm.h>
#include <rpcrdma/compat.h>
#include <rpcrdma/pages.h>

#include "backchannel.h"
#include "base/trace.h"
#include "move.h"

/* The server may use a credit again before we have freed the callback that held it. */
#define MAX_CALLBACKS (2 * XPRTRDMA_CALLBACK_CREDITS)
/* It tries hard, but not for ever: the fence waits for it. */
#define CALLBACK_GFP (GFP_NOFS | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
/* Far beyond any lease, and within the reach of a timer. */
#define ENDLESS_IDLE_TIMEOUT (7UL * 24 * 60 * 60 * HZ)

/* It copies its call, so that it can outlive the connection. */
struct xprtrdma_callback {
	struct rpc_rqst rqst;
	u32 conn_id;
	struct rpcrdma_pages memory;	/* a page for the call; the encoder assumes one for the reply */
};

static void xprtrdma_backchannel_enable(struct rpc_xprt *xprt, bool enable)
{
	struct xprtrdma_link *link = xprtrdma_link_of(xprt);

	spin_lock(&link->lock);
	WRITE_ONCE(link->takes_callbacks, enable);
	WRITE_ONCE(link->session.client, NULL);
	spin_unlock(&link->lock);
}

/* It must not close when idle. Zero would leave the timer running that is set already. */
int xprtrdma_backchannel_setup(struct rpc_xprt *xprt, unsigned int slots)
{
	if (xprt->idle_timeout)
		WRITE_ONCE(xprt->idle_timeout, ENDLESS_IDLE_TIMEOUT);
	xprtrdma_backchannel_enable(xprt, true);
	return 0;
}

/* This comes before the callback service stops, which can leave xprt->bc_serv dangling. */
void xprtrdma_backchannel_destroy(struct rpc_xprt *xprt, unsigned int slots)
{
	xprtrdma_backchannel_enable(xprt, false);
}

size_t xprtrdma_backchannel_max_payload(struct rpc_xprt *xprt)
{
	const struct rpcrdma_handshake *agreed = &xprtrdma_link_of(xprt)->agreed;

	return min3(READ_ONCE(agreed->send_size), READ_ONCE(agreed->receive_size), (u32)PAGE_SIZE) -
	       RPCRDMA_MIN_HEADER;
}

unsigned int xprtrdma_backchannel_slots(struct rpc_xprt *xprt)
{
	return XPRTRDMA_CALLBACK_CREDITS;
}

static void xprtrdma_callback_free(struct xprtrdma_callback *callback)
{
	rpcrdma_pages_free(&callback->memory);
	kfree(callback);
}

static struct xprtrdma_callback *xprtrdma_callback_alloc(struct xprtrdma_conn *conn, u32 xid,
							 const struct xprtrdma_answer *call)
{
	struct xprtrdma_callback *callback = kzalloc(sizeof(*callback), CALLBACK_GFP);
	u32 length = call->length;
	struct rpc_rqst *rqst;

	if (!callback)
		return NULL;
	if (rpcrdma_pages_alloc(&callback->memory, 2 * PAGE_SIZE, CALLBACK_GFP)) {
		xprtrdma_callback_free(callback);
		return NULL;
	}
	callback->conn_id = conn->id;
	rqst = &callback->rqst;
	rqst->rq_xprt = &xprtrdma_link_of_conn(conn)->xprt;
	rqst->rq_xid = cpu_to_be32(xid);
	rqst->rq_private_buf.len = length;
	set_bit(RPC_BC_PA_IN_USE, &rqst->rq_bc_pa_state);
	xdr_buf_init(&rqst->rq_rcv_buf, page_address(callback->memory.pages[0]), length);
	xdr_buf_init(&rqst->rq_snd_buf, page_address(callback->memory.pages[1]), PAGE_SIZE);
	rpcrdma_copy_to_xdr(&rqst->rq_rcv_buf, 0, call->pages, call->offset, length);
	return callback;
}

void xprtrdma_backchannel_free(struct rpc_rqst *rqst)
{
	struct xprtrdma_link *link = xprtrdma_link_of(rqst->rq_xprt);

	xprtrdma_callback_free(container_of(rqst, struct xprtrdma_callback, rqst));
	spin_lock(&link->lock);
	link->callbacks--;
	spin_unlock(&link->lock);
	xprtrdma_move_check_quiet(link);
	xprt_put(&link->xprt);
}

/* With no room to say so, the server's own timeout has to. */
static void xprtrdma_backchannel_refuse(struct xprtrdma_conn *conn, u32 xid)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);
	unsigned int flags = memalloc_nofs_save();

	mutex_lock(&link->send_mutex);
	if (link->open == conn)
		conn->protocol->answer_callback(conn, xid, NULL);
	mutex_unlock(&link->send_mutex);
	memalloc_nofs_restore(flags);
}

void xprtrdma_backchannel_receive(struct xprtrdma_conn *conn, u32 xid,
				  const struct xprtrdma_answer *call)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);
	struct xprtrdma_callback *callback;

	trace_xprtrdma_cb_call(conn->id, xid, call->length);
	if (call->error || call->length > PAGE_SIZE) {
		xprtrdma_backchannel_refuse(conn, xid);
		return;
	}
	callback = xprtrdma_callback_alloc(conn, xid, call);
	if (!callback) {
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(NO_MEMORY, .xid = xid));
		return;
	}

	spin_lock(&link->lock);
	if (link->callbacks == MAX_CALLBACKS) {
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(CREDIT_OVERRUN, .xid = xid));
	} else if (link->takes_callbacks && compat_queue_callback(&callback->rqst)) {
		link->callbacks++;
		callback = NULL;
	}
	spin_unlock(&link->lock);
	if (callback)
		xprtrdma_callback_free(callback);
}

/* For a link that is open. */
int xprtrdma_backchannel_send(struct xprtrdma_link *link, struct rpc_rqst *rqst)
{
	lockdep_assert_held(&link->send_mutex);
	/* On any other connection the server has no Receive for it. */
	if (container_of(rqst, struct xprtrdma_callback, rqst)->conn_id != link->open->id)
		return 0;
	return link->open->protocol->answer_callback(link->open, be32_to_cpu(rqst->rq_xid),
						     &rqst->rq_snd_buf);
}
