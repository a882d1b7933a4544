// SPDX-License-Identifier: GPL-2.0
/*
 * One connection's socket, from the SYN to the abort.
 */
#include <linux/sched/mm.h>

#include "base/workqueues.h"
#include "connect.h"
#include "read.h"
#include "write.h"

/* A keepalive goes only after a second without an acknowledgement. */
#define RECENTLY_MS 1100

static void xprtrdma_tcp_check_probe(struct xprtrdma_tcp_conn *conn)
{
	struct xprtrdma_conn *base = &conn->base;

	if (!READ_ONCE(base->probing))
		return;
	if (!xprtrdma_socket_probe(&conn->socket, RECENTLY_MS)) {
		xprtrdma_tcp_look_later(conn);
		return;
	}
	spin_lock(&base->lock);
	base->probes++;
	xprtrdma_conn_note_heard(base);
	spin_unlock(&base->lock);
}

static void xprtrdma_tcp_check_handshake(struct xprtrdma_tcp_conn *conn)
{
	int status = xprtrdma_socket_status(&conn->socket);

	if (!status)
		xprtrdma_conn_raise(&conn->base, XPRTRDMA_ON_ESTABLISHED);
	else if (status != -EINPROGRESS)
		xprtrdma_tcp_fail(conn, status);
}

static void xprtrdma_tcp_work(struct work_struct *work)
{
	struct xprtrdma_tcp_conn *conn = container_of(work, struct xprtrdma_tcp_conn, work.work);
	unsigned int flags;

	if (xprtrdma_conn_has_failed(&conn->base))
		return;
	if (!READ_ONCE(conn->base.established)) {
		xprtrdma_tcp_check_handshake(conn);
		return;
	}
	flags = memalloc_nofs_save();
	xprtrdma_write_resume(conn);
	xprtrdma_read_available(conn);
	xprtrdma_tcp_check_probe(conn);
	memalloc_nofs_restore(flags);
}

static struct xprtrdma_conn *xprtrdma_tcp_alloc(void)
{
	struct xprtrdma_tcp_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	INIT_DELAYED_WORK(&conn->work, xprtrdma_tcp_work);
	mutex_init(&conn->write_mutex);
	INIT_LIST_HEAD(&conn->unwritten);
	return &conn->base;
}

/* Only a socket that is connecting knows its source address. */
static void xprtrdma_tcp_resolve(struct xprtrdma_conn *base, u32 timeout_ms)
{
	struct xprtrdma_tcp_conn *conn = xprtrdma_tcp_of(base);
	const struct xprtrdma_conn_params *params = &base->params;
	int error;

	xprtrdma_socket_close(&base->owner->last_socket);
	error = xprtrdma_socket_connect(&conn->socket, base->owner->net, params->from,
					params->source_port, params->to, &conn->work);
	if (error) {
		xprtrdma_tcp_fail(conn, error);
		return;
	}
	base->source = xprtrdma_socket_source(&conn->socket);
	xprtrdma_conn_raise(base, XPRTRDMA_ON_ROUTE);
}

static bool xprtrdma_tcp_build(struct xprtrdma_conn *base)
{
	spin_lock(&base->lock);
	xprtrdma_pending_grant(&base->pending, base->params.credits);
	spin_unlock(&base->lock);
	return true;
}

static void xprtrdma_tcp_look(struct xprtrdma_conn *base)
{
	mod_delayed_work(xprtrdma_workqueue, &xprtrdma_tcp_of(base)->work, 0);
}

static void xprtrdma_tcp_shut(struct xprtrdma_conn *base)
{
	xprtrdma_socket_abort(&xprtrdma_tcp_of(base)->socket);
	xprtrdma_conn_raise(base, XPRTRDMA_ON_DRAINED);
}

static void xprtrdma_tcp_fence(struct xprtrdma_conn *base)
{
	WARN_ON_ONCE(!base->shut);
	cancel_delayed_work_sync(&xprtrdma_tcp_of(base)->work);
}

/* A call that is lost with it can be sent again only from the same port. */
static void xprtrdma_tcp_destroy(struct xprtrdma_conn *base)
{
	struct xprtrdma_tcp_conn *conn = xprtrdma_tcp_of(base);

	base->owner->last_socket = conn->socket;
	xprtrdma_write_free_all(conn);
	xprtrdma_record_free(&conn->reader);
	atomic_dec(&base->owner->conns);
	kfree(conn);
}

const struct xprtrdma_protocol xprtrdma_tcp_protocol = {
	.alloc			= xprtrdma_tcp_alloc,
	.resolve		= xprtrdma_tcp_resolve,
	.build			= xprtrdma_tcp_build,
	.connect		= xprtrdma_tcp_look,
	.probe			= xprtrdma_tcp_look,
	.shut			= xprtrdma_tcp_shut,
	.fence			= xprtrdma_tcp_fence,
	.destroy		= xprtrdma_tcp_destroy,
	.send_own_call		= xprtrdma_write_own_call,
	.prepare		= xprtrdma_write_prepare,
	.post			= xprtrdma_write_post,
	.answer_callback	= xprtrdma_write_callback_reply,
};
