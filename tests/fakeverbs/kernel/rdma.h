/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA core's interface. device/ implements it. */
#ifndef KERNEL_RDMA_H
#define KERNEL_RDMA_H

enum dma_data_direction { DMA_TO_DEVICE = 1, DMA_FROM_DEVICE };
enum ib_wr_opcode {
	IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_SEND, IB_WR_SEND_WITH_INV, IB_WR_LOCAL_INV,
	IB_WR_REG_MR
};
enum ib_wc_status {
	IB_WC_SUCCESS, IB_WC_LOC_LEN_ERR, IB_WC_WR_FLUSH_ERR = 5, IB_WC_REM_ACCESS_ERR = 10,
	IB_WC_RETRY_EXC_ERR = 12
};
enum ib_event_type {
	IB_EVENT_CQ_ERR, IB_EVENT_QP_FATAL, IB_EVENT_QP_REQ_ERR, IB_EVENT_QP_ACCESS_ERR,
	IB_EVENT_COMM_EST, IB_EVENT_DEVICE_FATAL
};
enum rdma_cm_event_type {
	RDMA_CM_EVENT_ADDR_RESOLVED, RDMA_CM_EVENT_ADDR_ERROR, RDMA_CM_EVENT_ROUTE_RESOLVED,
	RDMA_CM_EVENT_ROUTE_ERROR, RDMA_CM_EVENT_CONNECT_REQUEST, RDMA_CM_EVENT_CONNECT_ERROR = 6,
	RDMA_CM_EVENT_UNREACHABLE, RDMA_CM_EVENT_REJECTED, RDMA_CM_EVENT_ESTABLISHED,
	RDMA_CM_EVENT_DISCONNECTED, RDMA_CM_EVENT_DEVICE_REMOVAL, RDMA_CM_EVENT_ADDR_CHANGE = 14
};
enum ib_qp_state { IB_QPS_INIT = 1, IB_QPS_RTR, IB_QPS_RTS, IB_QPS_ERR };
enum { IB_ACCESS_LOCAL_WRITE = 1, IB_ACCESS_REMOTE_WRITE = 2, IB_ACCESS_REMOTE_READ = 4 };
enum {
	IB_CM_REJ_TIMEOUT = 4, IB_CM_REJ_INVALID_SERVICE_ID = 8, IB_CM_REJ_STALE_CONN = 10,
	IB_CM_REJ_INVALID_MTU = 26, IB_CM_REJ_CONSUMER_DEFINED = 28
};
/* Flags and choices of which the modules use only one. */
enum {
	DMA_ATTR_SKIP_CPU_SYNC = 1, DMA_ATTR_NO_WARN, IB_DEVICE_MEM_MGT_EXTENSIONS = 1, IB_SEND_SIGNALED = 1,
	IB_WC_WITH_INVALIDATE = 1, IB_QP_STATE = 1, IB_QPT_RC, IB_SIGNAL_REQ_WR,
	IB_CQ_NEXT_COMP = 1, IB_CQ_REPORT_MISSED_EVENTS,
	IB_POLL_WORKQUEUE, IB_MR_TYPE_MEM_REG, IB_RNR_TIMER_040_96, RDMA_PS_TCP
};

#define IB_DEVICE_NAME_MAX 64

struct ib_device_attr {
	int max_qp_wr, max_cqe, max_send_sge, max_recv_sge, max_qp_rd_atom, max_qp_init_rd_atom;
	u32 max_fast_reg_page_list_len;
	u64 device_cap_flags, page_size_cap;
};

struct ib_device {
	const char *name;
	struct ib_device_attr attrs;
	struct device *dma_device;
	u32 index;
	struct {
		enum { RDMA_DRIVER_RXE = 14, RDMA_DRIVER_SIW = 17 } driver_id;
	} ops;
};

struct ib_pd {
	struct ib_device *device;
	u32 local_dma_lkey, users;
};

struct ib_mr {
	struct ib_device *device;
	u32 lkey, rkey;
	u64 iova, length;
	bool need_inval;
	struct list_head qp_entry;
};

struct ib_event {
	enum ib_event_type event;
};

struct ib_cq {
	void *cq_context;
	void (*event_handler)(struct ib_event *event, void *context);
	void (*comp_handler)(struct ib_cq *cq, void *context);
	u32 *dim;
};

struct ib_wc {
	struct ib_cqe *wr_cqe;
	enum ib_wc_status status;
	/* Poisoned in a failed completion. */
	u32 byte_len __aligned(8);
	int wc_flags;
	union {
		u32 invalidate_rkey;
	} ex;
};

struct ib_cqe {
	void (*done)(struct ib_cq *cq, struct ib_wc *wc);
};

struct ib_sge {
	u64 addr;
	u32 length, lkey;
};

struct ib_recv_wr {
	struct ib_recv_wr *next;
	struct ib_cqe *wr_cqe;
	struct ib_sge *sg_list;
	int num_sge;
};

struct ib_send_wr {
	struct ib_send_wr *next;
	struct ib_cqe *wr_cqe;
	struct ib_sge *sg_list;
	int num_sge, send_flags;
	enum ib_wr_opcode opcode;
	union {
		u32 invalidate_rkey;
	} ex;
};

struct ib_rdma_wr {
	struct ib_send_wr wr;
	u64 remote_addr;
	u32 rkey;
};

#define rdma_wr(request) container_of(request, struct ib_rdma_wr, wr)

struct ib_reg_wr {
	struct ib_send_wr wr;
	struct ib_mr *mr;
	u32 key;
	int access;
};

struct ib_qp_cap {
	u32 max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_rdma_ctxs;
};

struct ib_qp_init_attr {
	void (*event_handler)(struct ib_event *event, void *context);
	void *qp_context;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_qp_cap cap;
	int sq_sig_type, qp_type, port_num;
};

struct ib_qp_attr {
	enum ib_qp_state qp_state;
	u8 max_rd_atomic, max_dest_rd_atomic;
	struct {
		struct {
			u8 traffic_class;
		} grh;
	} ah_attr;
};

struct ib_qp {
	struct ib_pd *pd;
	u32 qp_num, max_read_sge, max_write_sge;
	struct list_head rdma_mrs;
};

struct rdma_conn_param {
	const void *private_data;
	u8 private_data_len, responder_resources, initiator_depth, retry_count, rnr_retry_count;
	u32 qp_num;
};

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
	union {
		struct rdma_conn_param conn;
	} param;
};

struct sa_path_rec {
	u8 mtu, packet_life_time, traffic_class;
};

struct rdma_addr {
	struct sockaddr_storage src_addr, dst_addr;
	struct {
		struct net *net;
		int bound_dev_if;
	} dev_addr;
};

struct rdma_cm_id {
	struct ib_device *device;
	void *context;
	struct ib_qp *qp;
	int (*event_handler)(struct rdma_cm_id *id, struct rdma_cm_event *event);
	u32 port_num;
	struct {
		struct rdma_addr addr;
		struct sa_path_rec *path_rec;
	} route;
};

struct rdma_rw_ctx {
	struct fake_transfer *transfer;
};

u64 ib_dma_map_page(struct ib_device *device, struct page *page, u32 offset, u32 length,
		    enum dma_data_direction direction);
void dma_unmap_page_attrs(struct device *device, u64 address, u32 length,
			  enum dma_data_direction direction, int attributes);
int ib_dma_map_sg(struct ib_device *device, struct scatterlist *sg, int entries,
		  enum dma_data_direction direction);
void ib_dma_unmap_sg(struct ib_device *device, struct scatterlist *sg, int entries,
		     enum dma_data_direction direction);
void ib_dma_sync_single_for_cpu(struct ib_device *device, u64 address, u32 length,
				enum dma_data_direction direction);
void ib_dma_sync_single_for_device(struct ib_device *device, u64 address, u32 length,
				   enum dma_data_direction direction);
#define ib_dma_mapping_error(device, address) ((void)(device), (address) == UINT64_MAX)
#define ib_uses_virt_dma(...) false
#define dev_is_pci(device) ((device) != NULL)

struct ib_pd *ib_alloc_pd(struct ib_device *device, int flags);
void ib_dealloc_pd(struct ib_pd *pd);
struct ib_mr *ib_alloc_mr(struct ib_pd *pd, int type, u32 max_pages);
int ib_dereg_mr(struct ib_mr *mr);
int ib_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int entries, u32 *offset, u32 page_size);
void ib_update_fast_reg_key(struct ib_mr *mr, u8 key);
#define ib_inc_rkey(key) (round_down(key, 256) + (u8)((key) + 1))

struct ib_cq *ib_alloc_cq_any(struct ib_device *device, void *context, int entries, int polling);
void ib_free_cq(struct ib_cq *cq);
#define rdma_dim(dim, completions) (*(dim) += (completions))
int ib_req_notify_cq(struct ib_cq *cq, int flags);
int ib_process_cq_direct(struct ib_cq *cq, int budget);
int rdma_create_qp(struct rdma_cm_id *id, struct ib_pd *pd, struct ib_qp_init_attr *attr);
void rdma_destroy_qp(struct rdma_cm_id *id);
int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask);
int ib_post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int ib_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);

struct rdma_cm_id *rdma_create_id(struct net *net,
				  int (*handler)(struct rdma_cm_id *, struct rdma_cm_event *),
				  void *context, int port_space, int qp_type);
void rdma_destroy_id(struct rdma_cm_id *id);
int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to, int ms);
int rdma_resolve_route(struct rdma_cm_id *id, int ms);
int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param);
int rdma_disconnect(struct rdma_cm_id *id);
int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *param);
int rdma_reject(struct rdma_cm_id *id, const void *data, u8 length, u8 reason);
int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address);
int rdma_listen(struct rdma_cm_id *id, int backlog);
int rdma_set_ib_path(struct rdma_cm_id *id, struct sa_path_rec *path);
int rdma_set_ack_timeout(struct rdma_cm_id *id, u8 timeout);
bool rdma_protocol_iwarp(const struct ib_device *device, u32 port);
bool rdma_protocol_roce(const struct ib_device *device, u32 port);
bool rdma_cap_ib_sa(const struct ib_device *device, u32 port);
#define rdma_connect_locked rdma_connect
#define rdma_set_afonly(...) 0
#define rdma_notify(...) ((void)0)
#define rdma_lock_handler(...) might_sleep()
#define rdma_unlock_handler(...) ((void)0)
#define rdma_set_min_rnr_timer(...) 0
#define ib_mtu_enum_to_int(mtu) (128 << (mtu))

/* No test sets a traffic class, so every queue pair is the connection manager's. */
#define rdma_set_service_type(...) ((void)0)
#define rdma_init_qp_attr(id, attr, mask) ((void)(id), (void)(attr), *(mask) = 0, -EOPNOTSUPP)
#define ib_create_qp(...) ERR_PTR(-EOPNOTSUPP)
#define ib_destroy_qp(...) fake_violation("a queue pair that was never created is destroyed")

int rdma_rw_ctx_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port, struct scatterlist *sg,
		     u32 entries, u32 offset, u64 remote, u32 rkey, enum dma_data_direction direction);
struct ib_send_wr *rdma_rw_ctx_wrs(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
				   struct ib_cqe *cqe, struct ib_send_wr *chain);
void rdma_rw_ctx_destroy(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port, struct scatterlist *sg,
			 u32 entries, enum dma_data_direction direction);

#endif
