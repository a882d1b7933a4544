// SPDX-License-Identifier: GPL-2.0
/*
 * Questions to the kernel's headers. probes.mk compiles each section by itself, and
 * defines RPCRDMA_HAVE_<name> if that works. include/rpcrdma/compat.h says what each is for.
 */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>
#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sysctl.h>
#include <net/sock.h>

static void __maybe_unused probe(struct svc_rqst *rqstp, struct svc_serv *serv,
				 struct svc_xprt_ops *ops)
{
#ifdef PROBE_XPO_RELEASE_CTXT
	ops->xpo_release_ctxt(rqstp->rq_xprt, rqstp->rq_xprt_ctxt);
#endif
#ifdef PROBE_XPO_SECURE_PORT
	ops->xpo_secure_port(rqstp);
#endif
#ifdef PROBE_XPT_PEER_VALID
	svc_xprt_set_valid(rqstp->rq_xprt);
#endif
#ifdef PROBE_SV_MAXCONN
	serv->sv_maxconn = 0;
#endif
#ifdef PROBE_SV_CB_LOCK
	spin_lock(&serv->sv_cb_lock);
#endif
#ifdef PROBE_SV_CB_WAITQ
	wake_up(&serv->sv_cb_waitq);
#endif
#ifdef PROBE_SP_XPRTS
	lwq_empty(&serv->sv_pools->sp_xprts);
#endif
#ifdef PROBE_TIMER_DELETE_SYNC
	timer_delete_sync(NULL);
#endif
#ifdef PROBE_CL_COUNT_REFCOUNT
	refcount_inc(&((struct rpc_clnt *)serv)->cl_count);
#endif
#ifdef PROBE_WQ_PERCPU
	alloc_workqueue("", WQ_PERCPU, 0);
#endif
#ifdef PROBE_RQ_PAGES_NFREE
	rqstp->rq_pages_nfree = 0;
#endif
#ifdef PROBE_RESERVE_SPACE_KVEC
	xdr_reserve_space_vec(&rqstp->rq_res_stream, rqstp->rq_vec, 0);
#endif
#ifdef PROBE_ALLOC_PAGES_BULK_ARRAY
	alloc_pages_bulk_array(GFP_KERNEL, 1, rqstp->rq_pages);
#endif
#ifdef PROBE_ALLOC_PAGES_BULK
	alloc_pages_bulk(GFP_KERNEL, 1, rqstp->rq_pages);
#endif
#ifdef PROBE_REGISTER_SYSCTL_SZ
	register_sysctl_sz("", NULL, 0);
#endif
#ifdef PROBE_CONST_CTL_TABLE
	int (*handler)(const struct ctl_table *table, int write, void *buffer, size_t *length,
		       loff_t *position) = proc_dointvec;
#endif
#ifdef PROBE_FOLIO
	page_folio(*rqstp->rq_pages)->index = 0;
#endif
#ifdef PROBE_KERNEL_SENDPAGE
	kernel_sendpage(NULL, NULL, 0, 0, MSG_SENDPAGE_NOTLAST);
#endif
#ifdef PROBE_SK_USE_TASK_FRAG
	((struct sock *)serv)->sk_use_task_frag = false;
#endif
#ifdef PROBE_INODE_GET_CTIME
	inode_get_ctime(NULL);
#endif
#ifdef PROBE_D_CHILDREN
	INIT_HLIST_HEAD(&((struct dentry *)serv)->d_children);
#endif
#ifdef PROBE_S_ROOTS_LOCK
	spin_lock(&((struct super_block *)serv)->s_roots_lock);
#endif
#ifdef PROBE_PDE_DATA
	pde_data(NULL);
#endif
#ifdef PROBE_ESCAPE_APPEND
	seq_escape_str(NULL, "", ESCAPE_NAP | ESCAPE_APPEND, "");
#endif
}
