// SPDX-License-Identifier: GPL-2.0
/* XDR buffers, and the requests that wait for a reply. */
#include "fake.h"

void xdr_buf_init(struct xdr_buf *buf, void *start, size_t length)
{
	*buf = (struct xdr_buf){ .head = {{ start, length }}, .buflen = length };
}

/* The bytes from @offset that lie together. */
static struct kvec xdr_span(const struct xdr_buf *buf, u32 offset)
{
	u32 at;

	if (offset < buf->head->iov_len)
		return (struct kvec){ buf->head->iov_base + offset, buf->head->iov_len - offset };
	offset -= buf->head->iov_len;
	at = buf->page_base + offset;
	if (offset < buf->page_len)
		return (struct kvec){ page_address(buf->pages[at / PAGE_SIZE]) + at % PAGE_SIZE,
				      min(buf->page_len - offset, PAGE_SIZE - at % PAGE_SIZE) };
	offset -= buf->page_len;
	fake_check(offset < buf->tail->iov_len, "a copy runs past the end of an XDR buffer");
	return (struct kvec){ buf->tail->iov_base + offset, buf->tail->iov_len - offset };
}

static void xdr_copy(const struct xdr_buf *buf, u32 offset, void *flat, u32 length, bool into_buf)
{
	for (u32 done = 0, step; done < length; done += step) {
		struct kvec span = xdr_span(buf, offset + done);

		step = min(length - done, span.iov_len);
		if (into_buf)
			memcpy(span.iov_base, flat + done, step);
		else
			memcpy(flat + done, span.iov_base, step);
	}
}

void read_bytes_from_xdr_buf(const struct xdr_buf *buf, u32 offset, void *to, u32 length)
{
	xdr_copy(buf, offset, to, length, false);
}

void write_bytes_to_xdr_buf(const struct xdr_buf *buf, u32 offset, const void *from, u32 length)
{
	xdr_copy(buf, offset, (void *)from, length, true);
}

int xdr_decode_word(const struct xdr_buf *buf, u32 offset, u32 *word)
{
	if (offset + sizeof(*word) > buf->head[0].iov_len + buf->page_len + buf->tail[0].iov_len)
		return -EINVAL;
	read_bytes_from_xdr_buf(buf, offset, word, sizeof(*word));
	*word = ntohl(*word);
	return 0;
}

struct rpc_xprt *xprt_alloc(struct net *net, size_t size, u32 slots, u32 max_slots)
{
	struct rpc_xprt *xprt = kzalloc(size, GFP_KERNEL);

	if (!xprt)
		return NULL;
	xprt->max_reqs = max_slots;
	INIT_LIST_HEAD(&xprt->recv_queue);
	return xprt_get(xprt);
}

struct rpc_xprt *xprt_get(struct rpc_xprt *xprt)
{
	xprt->references++;
	return xprt;
}

void xprt_put(struct rpc_xprt *xprt)
{
	if (!--xprt->references)
		xprt->ops->destroy(xprt);
}

struct rpc_rqst *xprt_lookup_rqst(struct rpc_xprt *xprt, __be32 xid)
{
	struct rpc_rqst *rqst;

	fake_check(xprt->queue_lock.held, "a request is looked up without queue_lock");
	list_for_each_entry(rqst, &xprt->recv_queue, rq_recv)
		if (rqst->rq_xid == xid) {
			rqst->rq_rtt = ktime_get() - rqst->rq_xtime;
			return rqst;
		}
	xprt->stat.bad_xids++;
	return NULL;
}

static void check_fenced(const struct xdr_buf *buf)
{
	for (u32 i = 0; buf->page_len && i * PAGE_SIZE < buf->page_base + buf->page_len; i++)
		fake_check(!buf->pages[i]->mappings, "an RPC completes with its pages still mapped");
}

void xprt_complete_rqst(struct rpc_task *task, int length)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	fake_check(rqst->rq_xprt->queue_lock.held, "an RPC completes without queue_lock");
	fake_check(length % XDR_UNIT == 0 && length <= rqst->rq_rcv_buf.buflen,
		   "an RPC completes with a length of %d", length);
	fake_check(!memcmp(&rqst->rq_rcv_buf, &rqst->rq_private_buf, sizeof(struct xdr_buf)),
		   "rq_private_buf differs from rq_rcv_buf");
	check_fenced(&rqst->rq_snd_buf);
	check_fenced(&rqst->rq_rcv_buf);
	rqst->rq_reply_bytes_recvd = length;
	clear_bit(RPC_TASK_NEED_RECV, &task->tk_runstate);
	list_del_init(&rqst->rq_recv);
}

void xprt_wait_for_reply_request_def(struct rpc_task *task)
{
	task->is_asleep = true;
}
