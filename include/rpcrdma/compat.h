/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the supported kernels. kbuild/probes.c asks for them.
 */
#ifndef RPCRDMA_COMPAT_H
#define RPCRDMA_COMPAT_H

#include <linux/bvec.h>
#include <linux/ctype.h>
#include <linux/gfp.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/proc_fs.h>
#include <linux/scatterlist.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>
#include <linux/sunrpc/svc.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>
#include <linux/sysctl.h>
#include <net/sock.h>
#include <probed.h>
#include <rpcrdma/internals.h>

/* @table ends with an empty entry, which newer kernels must not be shown. */
#ifdef RPCRDMA_HAVE_REGISTER_SYSCTL_SZ
#define compat_register_sysctl(path, table) register_sysctl_sz(path, table, ARRAY_SIZE(table) - 1)
#else
#define compat_register_sysctl(path, table) register_sysctl(path, table)
#endif

#ifdef RPCRDMA_HAVE_ALLOC_PAGES_BULK_ARRAY
#define compat_alloc_pages_bulk alloc_pages_bulk_array
#elif defined(RPCRDMA_HAVE_ALLOC_PAGES_BULK)
#define compat_alloc_pages_bulk alloc_pages_bulk
#else
/* Like the bulk allocator, this may fill fewer than it was asked to. */
static inline unsigned long compat_alloc_pages_bulk(gfp_t gfp, unsigned long count,
						    struct page **pages)
{
	if (!*pages)
		*pages = alloc_page(gfp);
	return !!*pages;
}
#endif

#ifdef RPCRDMA_HAVE_TIMER_DELETE_SYNC
#define compat_timer_delete_sync timer_delete_sync
#else
#define compat_timer_delete_sync del_timer_sync
#endif

#ifdef RPCRDMA_HAVE_WQ_PERCPU
#define COMPAT_WQ_PERCPU WQ_PERCPU
#else
#define COMPAT_WQ_PERCPU 0
#endif

/* For a task's own allocations. rpciod must not wait in reclaim, nor anyone for writeback. */
#ifdef RPCRDMA_EXPORTS_RPC_TASK_GFP_MASK
#define compat_task_gfp_mask rpc_task_gfp_mask
#else
static inline gfp_t compat_task_gfp_mask(void)
{
	return current->flags & PF_WQ_WORKER ? GFP_NOFS | __GFP_NORETRY | __GFP_NOWARN : GFP_NOFS;
}
#endif

/* For one that a task holds. SUNRPC exports only rpc_release_client(). */
#ifdef RPCRDMA_HAVE_CL_COUNT_REFCOUNT
#define compat_hold_client(client) refcount_inc(&(client)->cl_count)
#else
#define compat_hold_client(client) atomic_inc(&(client)->cl_count)
#endif

/* What a driver has put in a single page that no file or process owns. Zero for any other. */
static inline unsigned long compat_unowned_page_index(struct page *page)
{
	if (page->mapping || PageCompound(page))
		return 0;
#ifdef RPCRDMA_HAVE_FOLIO
	return page_folio(page)->index;
#else
	return page->index;
#endif
}

#ifdef RPCRDMA_HAVE_INODE_GET_CTIME
#define compat_inode_ctime inode_get_ctime
#else
#define compat_inode_ctime(inode) ((inode)->i_ctime)
#endif

#ifdef RPCRDMA_HAVE_D_CHILDREN
#define compat_for_each_child(child, dir) hlist_for_each_entry(child, &(dir)->d_children, d_sib)
#else
#define compat_for_each_child(child, dir) list_for_each_entry(child, &(dir)->d_subdirs, d_child)
#endif

#ifdef RPCRDMA_HAVE_S_ROOTS_LOCK
#define compat_lock_roots(super) spin_lock(&(super)->s_roots_lock)
#define compat_unlock_roots(super) spin_unlock(&(super)->s_roots_lock)
#define compat_for_each_root(root, super) hlist_for_each_entry(root, &(super)->s_roots, d_sib)
#else
#define compat_lock_roots(super) hlist_bl_lock(&(super)->s_roots)
#define compat_unlock_roots(super) hlist_bl_unlock(&(super)->s_roots)
#define compat_root_at(node) hlist_entry_safe(node, struct dentry, d_hash)
#define compat_for_each_root(root, super) \
	for (root = compat_root_at(hlist_bl_first(&(super)->s_roots)); root; \
	     root = compat_root_at((root)->d_hash.next))
#endif

static inline bool compat_send_lacks_room(int sent)
{
	return sent == -EAGAIN || sent == -ENOBUFS || sent == -ENOMEM;
}

/* The socket takes references to the pages in place of a copy. Like any send, this may stop short. */
static inline int compat_send_pages(struct socket *sock, struct bio_vec *pieces, u32 count,
				    u32 length, int flags)
{
#ifdef RPCRDMA_HAVE_KERNEL_SENDPAGE
	int sent = 0, total = 0;

	for (; count; count--, pieces++) {
		/* With MSG_MORE alone, TCP would push each full segment by itself. */
		sent = kernel_sendpage(sock, pieces->bv_page, pieces->bv_offset, pieces->bv_len,
				       count > 1 ? flags | MSG_MORE | MSG_SENDPAGE_NOTLAST : flags);
		total += max(sent, 0);
		if (sent != (int)pieces->bv_len)
			break;
	}
	/* The socket tells only once why it has failed, so that comes before the count. */
	if (sent < 0 && !compat_send_lacks_room(sent))
		return sent;
	return total ?: sent;
#else
	struct msghdr message = { .msg_flags = flags | MSG_SPLICE_PAGES };

	iov_iter_bvec(&message.msg_iter, WRITE, pieces, count, length);
	return sock_sendmsg(sock, &message);
#endif
}

/* We can be sending within a page fault of another socket's sender. Older kernels go by the GFP. */
static inline void compat_avoid_task_frag(struct sock *sk)
{
#ifdef RPCRDMA_HAVE_SK_USE_TASK_FRAG
	sk->sk_use_task_frag = false;
#endif
}

/* For a socket that is not yet in use. EL 8 has no tcp_sock_set_keepcnt(). */
#define compat_tcp_set_keepcnt(sk, count) (tcp_sk(sk)->keepalive_probes = (count))

#ifdef RPCRDMA_HAVE_PDE_DATA
#define compat_pde_data pde_data
#else
#define compat_pde_data PDE_DATA
#endif

/* Writes in octal all that is not printable ASCII, and the characters in @also. */
static inline void compat_seq_escape(struct seq_file *seq, const char *text, const char *also)
{
#ifdef RPCRDMA_HAVE_ESCAPE_APPEND
	seq_escape_str(seq, text, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, also);
#else
	for (; *text; text++)
		if (isascii(*text) && isprint(*text) && !strchr(also, *text))
			seq_putc(seq, *text);
		else
			seq_printf(seq, "\\%03o", (u8)*text);
#endif
}

/*
 * For wait_for_reply_request(). Older kernels do not end a task that rpcrdma_task_fail()
 * has marked, but bring it here, where it can end itself. Returns true if it has.
 */
static inline bool compat_exit_if_failed(struct rpc_task *task)
{
	int error = rpcrdma_task_error(task);

	if (error)
		rpc_exit(task, error);
	return error;
}

#ifdef RPCRDMA_HAVE_CONST_CTL_TABLE
#define compat_ctl_table const struct ctl_table
#else
#define compat_ctl_table struct ctl_table
#endif

/*
 * Newer kernels replay a deferred call with the RQ_SECURE that its thread last had, and
 * tell the transport nothing. But that thread first asks whether @xprt has write space,
 * unless @xprt is enqueued or closed within those few instructions. Returns the thread.
 */
static inline struct svc_rqst *compat_replaying_thread(struct svc_xprt *xprt)
{
#ifndef RPCRDMA_HAVE_XPO_SECURE_PORT
	struct svc_rqst *rqstp;

	if (!test_bit(XPT_DEFERRED, &xprt->xpt_flags) || !in_task() ||
	    kthread_func(current) != xprt->xpt_server->sv_threadfn)
		return NULL;
	rqstp = kthread_data(current);
	if (rqstp->rq_xprt == xprt)
		return rqstp;
#endif
	return NULL;
}

/*
 * For a call that must not have even that chance. SUNRPC defers none that reaches
 * beyond its head, so the last word moves to the thread's first page, which is free.
 */
static inline void compat_forbid_deferral(struct svc_rqst *rqstp)
{
#ifndef RPCRDMA_HAVE_XPO_SECURE_PORT
	struct xdr_buf *arg = &rqstp->rq_arg;
	struct kvec *head = arg->head;

	if (arg->page_len)
		return;
	head->iov_len = round_down(head->iov_len, XDR_UNIT) - XDR_UNIT;
	arg->pages = rqstp->rq_pages;
	arg->page_len = arg->len - head->iov_len;
	memcpy(page_address(arg->pages[0]), head->iov_base + head->iov_len, arg->page_len);
#endif
}

/* Older kernels have an operation that sets RQ_SECURE, for a replay too. */
#ifdef RPCRDMA_HAVE_XPO_SECURE_PORT
#define COMPAT_XPO_SECURE_PORT(operation) .xpo_secure_port = (operation),
#else
#define COMPAT_XPO_SECURE_PORT(...)
#endif

/* Newer kernels close the oldest of too many connections that have used no file handle. */
static inline bool compat_may_be_evicted(const struct svc_xprt *xprt)
{
#ifdef RPCRDMA_HAVE_XPT_PEER_VALID
	return !test_bit(XPT_PEER_VALID, &xprt->xpt_flags);
#else
	return false;
#endif
}

#ifdef RPCRDMA_HAVE_SV_MAXCONN
#define compat_max_connections(serv) READ_ONCE((serv)->sv_maxconn)
#else
#define compat_max_connections(...) 0U
#endif

/* Older kernels limit all connections, and by default in step with the threads. */
#ifdef RPCRDMA_HAVE_XPT_PEER_VALID
#define COMPAT_LIMITS_ALL_CONNECTIONS false
#define compat_connection_limit(serv) (compat_max_connections(serv) ?: 64)
#else
#define COMPAT_LIMITS_ALL_CONNECTIONS true
#define compat_connection_limit(serv) \
	(compat_max_connections(serv) ?: 20 * (rpcrdma_serv_threads(serv) + 3))
#endif

static inline void compat_spare_from_eviction(struct svc_xprt *xprt)
{
#ifdef RPCRDMA_HAVE_XPT_PEER_VALID
	if (compat_may_be_evicted(xprt))
		svc_xprt_set_valid(xprt);
#endif
}

/* Unmapping does not clear the flag that marks a bounced entry, and we map entries again. */
static inline void compat_sg_reuse(struct scatterlist *sg)
{
#ifdef CONFIG_NEED_SG_DMA_FLAGS
	sg->dma_flags = 0;
#endif
}

/* Newer kernels keep the reply's pages in an array of their own, which is ready for use. */
static inline void compat_start_reply_pages(struct svc_rqst *rqstp)
{
#ifndef RPCRDMA_HAVE_RQ_PAGES_NFREE
	rqstp->rq_respages = rqstp->rq_pages + 1;
	rqstp->rq_next_page = rqstp->rq_respages;
#endif
}

/*
 * Older kernels free a reply's pages, and then look through all of the thread's for the gaps. So
 * a short reply leaves none. It keeps its head, but the others may be the page cache's.
 */
static inline void compat_refill_reply_pages(struct svc_rqst *rqstp)
{
#ifndef RPCRDMA_HAVE_RQ_PAGES_NFREE
	struct page **head = rqstp->rq_respages;

	if (rqstp->rq_next_page <= head || rqstp->rq_next_page > head + 3 || page_ref_count(*head) != 1)
		return;
	while (rqstp->rq_next_page > head + 1) {
		struct page *fresh = alloc_page(GFP_NOWAIT | __GFP_NOWARN);

		if (!fresh)
			return;
		swap(fresh, rqstp->rq_next_page[-1]);
		rqstp->rq_next_page--;
		if (fresh)
			put_page(fresh);
	}
	rqstp->rq_next_page = head;
#endif
}

/*
 * Enqueues an svc_xprt with interrupts disabled. Newer kernels take no lock for that.
 * Older ones take one that only a softirq may.
 */
struct compat_enqueuer {
#ifndef RPCRDMA_HAVE_SP_XPRTS
	struct tasklet_struct tasklet;
#endif
};

#ifdef RPCRDMA_HAVE_SP_XPRTS
#define compat_enqueuer_init(...) ((void)0)
#define compat_enqueuer_run(enqueuer, xprt) ((void)(enqueuer), svc_xprt_enqueue(xprt))
#define compat_enqueuer_flush(...) ((void)0)
#else
static inline void compat_enqueuer_on_softirq(unsigned long xprt)
{
	svc_xprt_enqueue((struct svc_xprt *)xprt);
}

#define compat_enqueuer_init(enqueuer, xprt) \
	tasklet_init(&(enqueuer)->tasklet, compat_enqueuer_on_softirq, (unsigned long)(xprt))
#define compat_enqueuer_run(enqueuer, ...) tasklet_schedule(&(enqueuer)->tasklet)
#define compat_enqueuer_flush(enqueuer) tasklet_kill(&(enqueuer)->tasklet)
#endif

static inline void compat_wake_callback_service(struct svc_serv *serv, struct rpc_rqst *rqst)
{
#ifdef RPCRDMA_HAVE_SV_CB_LOCK
	spin_lock(&serv->sv_cb_lock);
	list_add_tail(&rqst->rq_bc_list, &serv->sv_cb_list);
	spin_unlock(&serv->sv_cb_lock);
#else
	lwq_enqueue(&rqst->rq_bc_list, &serv->sv_cb_list);
#endif
#ifdef RPCRDMA_HAVE_SV_CB_WAITQ
	wake_up(&serv->sv_cb_waitq);
#else
	svc_pool_wake_idle_thread(&serv->sv_pools[0]);
#endif
}

/*
 * Hands an NFSv4.1 callback, with a reference to its transport, to the service
 * that executes it. Returns false if there is none. Does not sleep.
 *
 * Newer kernels take the service away under bc_pa_lock. Their own helper would
 * then free the callback, which our caller's lock forbids.
 */
static inline bool compat_queue_callback(struct rpc_rqst *rqst)
{
	struct rpc_xprt *xprt = rqst->rq_xprt;
	bool queued;

	spin_lock(&xprt->bc_pa_lock);
	queued = xprt->bc_serv && xprt_get(xprt);
	if (queued)
		compat_wake_callback_service(xprt->bc_serv, rqst);
	spin_unlock(&xprt->bc_pa_lock);
	return queued;
}

/*
 * Where the result payload that nfsd has just reported at @offset begins.
 *
 * Older kernels report the end of the head for every NFSv4 READ, which is wrong
 * if an earlier result already lies in the pages. The vector that the READ
 * filled still says where its data went.
 */
static inline u32 compat_payload_offset(const struct svc_rqst *rqstp, u32 offset)
{
#ifdef RPCRDMA_HAVE_RESERVE_SPACE_KVEC
	const struct xdr_buf *reply = &rqstp->rq_res;
	const void *data = rqstp->rq_vec[0].iov_base;
	u32 i;

	if (rqstp->rq_res_stream.iov || offset != reply->head[0].iov_len)
		return offset;
	for (i = 0; i < DIV_ROUND_UP(reply->page_len, PAGE_SIZE); i++)
		if (page_address(reply->pages[i]) == data - offset_in_page(data))
			return offset + i * PAGE_SIZE + offset_in_page(data);
#endif
	return offset;
}

#endif
