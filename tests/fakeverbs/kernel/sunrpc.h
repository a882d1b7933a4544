/* SPDX-License-Identifier: GPL-2.0 */
/* SUNRPC without its scheduler. The tests send each request and run each nfsd thread by hand. */
#ifndef KERNEL_SUNRPC_H
#define KERNEL_SUNRPC_H

enum { RPC_CALL, RPC_REPLY, RPC_VERSION };
enum { RPC_MSG_ACCEPTED, RPC_MSG_DENIED, RPC_AUTH_ERROR = 1, RPC_AUTH_TOOWEAK = 5 };
enum { RPC_SUCCESS, RPC_PROG_UNAVAIL, RPC_PROG_MISMATCH };
enum { RPC_AUTH_NULL, RPC_AUTH_UNIX, RPC_AUTH_GSS = 6, RPC_MAX_AUTH_SIZE = 400 };
enum { RPC_AUTH_GSS_KRB5 = 390003, RPC_AUTH_GSS_KRB5I };
enum { XDRBUF_READ = 1, XDRBUF_WRITE = 2, XDRBUF_SPARSE_PAGES = 4 };
enum { RPC_TASK_NEED_RECV, RPC_BC_PA_IN_USE };
enum { XPRT_CONNECTED, XPRT_CONNECTING, XPRT_BOUND, XPRT_WRITE_SPACE };
enum { RQ_SECURE, RQ_LOCAL };
enum { XPT_DATA, XPT_CLOSE, XPT_CONG_CTRL, XPT_CACHE_AUTH, XPT_LOCAL, XPT_CONN, XPT_PEER_VALID };
enum { XPRT_TRANSPORT_RDMA, XPRT_TRANSPORT_BC_RDMA };
enum {
	RPC_DISPLAY_ADDR, RPC_DISPLAY_PORT, RPC_DISPLAY_PROTO, RPC_DISPLAY_HEX_ADDR,
	RPC_DISPLAY_HEX_PORT, RPC_DISPLAY_NETID, RPC_DISPLAY_MAX
};

#define XDR_UNIT sizeof(__be32)
#define xdr_align_size(bytes) round_up((size_t)(bytes), XDR_UNIT)

struct kvec {
	void *iov_base;
	size_t iov_len;
};

struct sock;
struct socket;

/* Only compat.h names this: the socket's stand-in is a level above. */
#define MSG_SENDPAGE_NOTLAST 0x20000
int kernel_sendpage(struct socket *sock, struct page *page, int offset, size_t length, int flags);

struct xdr_buf {
	struct kvec head[1], tail[1];
	struct page **pages;
	u32 page_base, page_len, flags, buflen, len;
};

void xdr_buf_init(struct xdr_buf *buf, void *start, size_t length);
void read_bytes_from_xdr_buf(const struct xdr_buf *buf, u32 offset, void *to, u32 length);
void write_bytes_to_xdr_buf(const struct xdr_buf *buf, u32 offset, const void *from, u32 length);
int xdr_decode_word(const struct xdr_buf *buf, u32 offset, u32 *word);

/* Addresses are IPv4. */
#define RPCBIND_NETID_RDMA "rdma"
#define RPCBIND_NETID_RDMA6 "rdma6"
#define IPV6_SCOPE_ID_LEN 0
#define fake_ipv4(address) ((struct sockaddr_in *)(address))
#define rpc_get_port(address) ntohs(fake_ipv4(address)->sin_port)
#define rpc_set_port(address, port) (fake_ipv4(address)->sin_port = htons(port))
#define rpc_ntop(address, text, size) inet_ntop(AF_INET, &fake_ipv4(address)->sin_addr, text, size)
#define rpc_cmp_addr(a, b) (fake_ipv4(a)->sin_addr.s_addr == fake_ipv4(b)->sin_addr.s_addr)
#define rpc_cmp_addr_port(a, b) (rpc_cmp_addr(a, b) && rpc_get_port(a) == rpc_get_port(b))
#define ipv6_addr_set_v4mapped(ipv4, ipv6) ((ipv6)->s6_addr32[3] = (ipv4))
#define svc_addr_len(...) sizeof(struct sockaddr_in)

struct rpc_timeout {
	unsigned long to_initval, to_maxval;
};

struct rpc_clnt {
	const struct rpc_timeout *cl_timeout;
	u32 cl_prog, cl_vers;
	struct {
		struct {
			u32 xps_nxprts;
		} *xpi_xpswitch;
	} cl_xpi;
	struct rpc_xprt *cl_xprt;
};

struct rpc_authops {
	u32 au_flavor;
};

struct rpc_auth {
	const struct rpc_authops *au_ops;
	u32 au_flavor;
	unsigned long au_flags;
};

struct rpc_cred {
	struct rpc_auth *cr_auth;
};

struct rpc_procinfo {
	const char *p_name;
};

#define NFS_PROGRAM 100003

struct nfs_pgio_args {
	struct page **pages;
	u32 pgbase, count;
};

struct rpc_task {
	struct rpc_rqst *tk_rqstp;
	struct rpc_clnt *tk_client;
	struct {
		const struct rpc_procinfo *rpc_proc;
		void *rpc_argp;
	} tk_msg;
	int tk_status, tk_rpc_status;
	unsigned long tk_runstate;
	ktime_t tk_start;
	bool async, soft_connect, soft, is_asleep;
	u32 tk_flags;
};

struct rpc_rqst {
	struct rpc_xprt *rq_xprt;
	struct rpc_task *rq_task;
	struct rpc_cred *rq_cred;
	struct xdr_buf rq_snd_buf, rq_rcv_buf, rq_private_buf;
	void *rq_buffer, *rq_rbuffer;
	size_t rq_callsize, rq_rcvsize, rq_xmit_bytes_sent, rq_reply_bytes_recvd;
	__be32 rq_xid;
	u32 rq_connect_cookie, rq_enc_pages_num, pins;
	ktime_t rq_xtime, rq_rtt;
	unsigned long rq_bc_pa_state, rq_timeout, rq_majortimeo;
	struct list_head rq_bc_list, rq_recv;
};

struct rpc_wait_queue {
	unsigned short qlen;
};

struct rpc_xprt {
	const struct rpc_xprt_ops *ops;
	const struct xprt_class *xprt_class;
	const struct rpc_timeout *timeout;
	struct net *xprt_net;
	struct sockaddr_storage addr;
	const char *address_strings[RPC_DISPLAY_MAX];
	size_t addrlen, max_payload;
	unsigned long state, bind_timeout, idle_timeout;
	u32 id, prot, max_reqs, xid, connect_cookie, references;
	struct mutex reserve_lock, transport_lock, queue_lock;
	struct rpc_wait_queue pending;
	bool woken;			/* the tasks on that */
	struct list_head recv_queue;
	struct svc_serv *bc_serv;
	spinlock_t bc_pa_lock;
	struct svc_xprt *bc_xprt;
	struct {
		unsigned long connect_count, connect_time, bad_xids;
	} stat;
};

struct rpc_xprt_ops {
	void (*connect)(struct rpc_xprt *xprt, struct rpc_task *task);
	int (*buf_alloc)(struct rpc_task *task);
	void (*buf_free)(struct rpc_task *task);
	int (*send_request)(struct rpc_rqst *rqst);
	void (*wait_for_reply_request)(struct rpc_task *task);
	void (*close)(struct rpc_xprt *xprt);
	void (*destroy)(struct rpc_xprt *xprt);
	int (*bc_setup)(struct rpc_xprt *xprt, unsigned int slots);
	void (*bc_free_rqst)(struct rpc_rqst *rqst);
	/* Never called here. */
	void *reserve_xprt, *release_xprt, *alloc_slot, *free_slot, *rpcbind, *set_port, *timer;
	void *print_stats, *enable_swap, *disable_swap;
	void *inject_disconnect, *bc_maxpayload, *bc_num_slots, *bc_destroy;
};

#define xprt_reserve_xprt NULL
#define xprt_release_xprt NULL
#define xprt_alloc_slot NULL
#define xprt_free_slot NULL
#define xprt_force_disconnect NULL
#define rpcb_getport_async NULL

struct xprt_create {
	struct net *net;
	struct sockaddr *dstaddr;
	size_t addrlen;
	struct svc_xprt *bc_xprt;
};

struct xprt_class {
	struct list_head list;
	const char *name, *netid[3];
	void *owner;
	int ident;
	struct rpc_xprt *(*setup)(struct xprt_create *args);
};

struct rpc_xprt *xprt_alloc(struct net *net, size_t size, u32 slots, u32 max_slots);
struct rpc_xprt *xprt_get(struct rpc_xprt *xprt);
void xprt_put(struct rpc_xprt *xprt);
struct rpc_rqst *xprt_lookup_rqst(struct rpc_xprt *xprt, __be32 xid);
void xprt_complete_rqst(struct rpc_task *task, int length);
void xprt_wait_for_reply_request_def(struct rpc_task *task);

#define xprt_free kfree
#define xprt_pin_rqst(rqst) ((rqst)->pins++)
#define xprt_unpin_rqst(rqst) ((rqst)->pins--)
#define xprt_connected(xprt) test_bit(XPRT_CONNECTED, &(xprt)->state)
#define xprt_set_connected(xprt) set_bit(XPRT_CONNECTED, &(xprt)->state)
#define xprt_clear_connected(xprt) clear_bit(XPRT_CONNECTED, &(xprt)->state)
#define xprt_clear_connecting(xprt) clear_bit(XPRT_CONNECTING, &(xprt)->state)
#define xprt_set_bound(xprt) set_bit(XPRT_BOUND, &(xprt)->state)
#define xprt_wait_for_buffer_space(xprt) set_bit(XPRT_WRITE_SPACE, &(xprt)->state)
#define xprt_write_space(xprt) clear_bit(XPRT_WRITE_SPACE, &(xprt)->state)
#define xprt_disconnect_done(xprt) (xprt_clear_connected(xprt), xprt_write_space(xprt))
#define xprt_wake_pending_tasks(xprt, ...) ((xprt)->woken = true)
#define bc_prealloc(rqst) test_bit(RPC_BC_PA_IN_USE, &(rqst)->rq_bc_pa_state)
#define RPC_IS_ASYNC(task) ((task)->async)
#define RPC_TASK_TIMEOUT 1
#define RPC_IS_SOFT(task) ((task)->soft)
#define RPC_IS_SOFTCONN(task) ((task)->soft_connect)
#define rpc_exit(task, status) ((task)->tk_status = (status))
#define rpc_task_gfp_mask() GFP_KERNEL
#define rpc_init_wait_queue(...) ((void)0)
#define rpc_destroy_wait_queue(...) ((void)0)
#define rpc_wake_up(...) ((void)0)
#define rpc_wake_up_next(...) ((void)0)
#define rpc_wake_up_queued_task(...) ((void)0)
#define rpc_sleep_on_timeout(queue, task, action, ...) ((void)(queue), (void)(task), (void)(action))

struct svc_serv {
	u32 sv_max_mesg;
	spinlock_t sv_lock;
	struct list_head sv_cb_list, sv_permsocks;
};

struct svc_xprt {
	struct net *xpt_net;
	const void *xpt_class;
	struct svc_serv *xpt_server;
	struct rpc_xprt *xpt_bc_xprt;
	struct sockaddr_storage xpt_local, xpt_remote;
	unsigned long xpt_flags;
	struct list_head xpt_list, xpt_users;
};

struct svc_rqst {
	struct svc_xprt *rq_xprt;
	void *rq_xprt_ctxt;
	struct xdr_buf rq_arg, rq_res;
	struct page *rq_pages[264], **rq_respages, **rq_next_page;
	unsigned long rq_flags;
	int rq_prot;
};

#define lwq_enqueue list_add_tail
#define svc_pool_wake_idle_thread(...) ((void)0)
#define svc_xprt_init(net, class, xprt, serv) \
	(*(xprt) = (struct svc_xprt){ net, class, serv }, INIT_LIST_HEAD(&(xprt)->xpt_users))
#define svc_xprt_set_local(xprt, address, length) memcpy(&(xprt)->xpt_local, address, length)
#define svc_xprt_set_remote(xprt, address, length) memcpy(&(xprt)->xpt_remote, address, length)
#define svc_xprt_deferred_close(xprt) set_bit(XPT_CLOSE, &(xprt)->xpt_flags)
#define svc_xprt_set_valid(xprt) set_bit(XPT_PEER_VALID, &(xprt)->xpt_flags)
#define svc_xprt_enqueue(...) ((void)0)
#define svc_xprt_received(...) ((void)0)
#define svc_xprt_copy_addrs(...) ((void)0)

#endif
