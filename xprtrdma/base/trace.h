/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The client's trace events. Each names its connection, and the XID if it has one.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rpcrdma

#if !defined(XPRTRDMA_BASE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define XPRTRDMA_BASE_TRACE_H

#include <linux/sunrpc/xprt.h>
#include <linux/tracepoint.h>
#include <rpcrdma/handshake.h>
#include <rpcrdma/trace.h>

TRACE_EVENT(xprtrdma_op_connect,
	TP_PROTO(const struct rpc_xprt *xprt),
	TP_ARGS(xprt),
	TP_STRUCT__entry(
		__field(u32, xprt)
		__array(char, peer, RPCRDMA_TRACE_ADDRESS_SIZE)
	),
	TP_fast_assign(
		__entry->xprt = xprt->id;
		snprintf(__entry->peer, sizeof(__entry->peer), "%pISpc", &xprt->addr);
	),
	TP_printk("xprt=%u peer=%s", __entry->xprt, __entry->peer)
);

TRACE_EVENT(xprtrdma_state,
	TP_PROTO(u32 xprt, u32 conn, const char *from, const char *to, const char *event,
		 const struct rpcrdma_cause *cause),
	TP_ARGS(xprt, conn, from, to, event, cause),
	TP_STRUCT__entry(
		__field(u32, xprt)
		__field(u32, conn)
		__array(char, from, RPCRDMA_TRACE_NAME_SIZE)
		__array(char, to, RPCRDMA_TRACE_NAME_SIZE)
		__array(char, event, RPCRDMA_TRACE_NAME_SIZE)
		__array(char, cause, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->xprt = xprt;
		__entry->conn = conn;
		rpcrdma_trace_name(from, from);
		rpcrdma_trace_name(to, to);
		rpcrdma_trace_name(event, event);
		rpcrdma_trace_name(cause, rpcrdma_cause_meaning(cause).name);
	),
	TP_printk("conn=%u xprt=%u %s -> %s event=%s cause=%s", __entry->conn, __entry->xprt,
		  __entry->from, __entry->to, __entry->event, __entry->cause)
);

TRACE_EVENT(xprtrdma_connect,
	TP_PROTO(const struct rpcrdma_identity *identity),
	TP_ARGS(identity),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, qp)
		__array(char, peer, RPCRDMA_TRACE_ADDRESS_SIZE)
		__array(char, device, IB_DEVICE_NAME_MAX)
	),
	TP_fast_assign(
		__entry->conn = identity->conn;
		__entry->qp = identity->qp;
		snprintf(__entry->peer, sizeof(__entry->peer), "%pISpc", &identity->peer);
		rpcrdma_trace_name(device, identity->device);
	),
	TP_printk("conn=%u peer=%s device=%s qp=%u", __entry->conn, __entry->peer, __entry->device,
		  __entry->qp)
);

RPCRDMA_DISCONNECT_EVENT(xprtrdma_disconnect);

TRACE_EVENT(xprtrdma_inline_thresh,
	TP_PROTO(u32 conn, const struct rpcrdma_handshake *agreed),
	TP_ARGS(conn, agreed),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, send)
		__field(u32, recv)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->send = agreed->send_size;
		__entry->recv = agreed->receive_size;
	),
	TP_printk("conn=%u send=%u recv=%u", __entry->conn, __entry->send, __entry->recv)
);

TRACE_EVENT(xprtrdma_marshal,
	TP_PROTO(u32 conn, const struct rpc_rqst *rqst, const char *procedure, u32 credits,
		 u32 type, u32 read, u32 write, u32 reply),
	TP_ARGS(conn, rqst, procedure, credits, type, read, write, reply),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, task)
		__field(u32, credits)
		__field(u32, type)
		__field(u32, length)
		__field(u32, read)
		__field(u32, write)
		__field(u32, reply)
		__array(char, procedure, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = be32_to_cpu(rqst->rq_xid);
		__entry->task = rqst->rq_task->tk_pid;
		__entry->credits = credits;
		__entry->type = type;
		__entry->length = rqst->rq_snd_buf.len;
		__entry->read = read;
		__entry->write = write;
		__entry->reply = reply;
		rpcrdma_trace_name(procedure, procedure);
	),
	TP_printk("conn=%u xid=0x%08x task=%08x procedure=%s type=%s credits=%u length=%u read=%u write=%u reply=%u",
		  __entry->conn, __entry->xid, __entry->task, __entry->procedure,
		  rpcrdma_show_type(__entry->type), __entry->credits, __entry->length,
		  __entry->read, __entry->write, __entry->reply)
);

TRACE_EVENT(xprtrdma_marshal_failed,
	TP_PROTO(u32 conn, u32 xid, int error),
	TP_ARGS(conn, xid, error),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->error = error;
	),
	TP_printk("conn=%u xid=0x%08x error=%d", __entry->conn, __entry->xid, __entry->error)
);

TRACE_EVENT(xprtrdma_chunk_read,
	TP_PROTO(u32 conn, u32 xid, u32 position, const struct rpcrdma_segment *segment),
	TP_ARGS(conn, xid, position, segment),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, position)
		__field(u32, handle)
		__field(u32, length)
		__field(u64, offset)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->position = position;
		__entry->handle = segment->handle;
		__entry->length = segment->length;
		__entry->offset = segment->offset;
	),
	TP_printk("conn=%u xid=0x%08x position=%u handle=0x%08x length=%u offset=0x%llx",
		  __entry->conn, __entry->xid, __entry->position, __entry->handle, __entry->length,
		  __entry->offset)
);

DECLARE_EVENT_CLASS(xprtrdma_chunk_class,
	TP_PROTO(u32 conn, u32 xid, const struct rpcrdma_segment *segment),
	TP_ARGS(conn, xid, segment),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, handle)
		__field(u32, length)
		__field(u64, offset)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->handle = segment->handle;
		__entry->length = segment->length;
		__entry->offset = segment->offset;
	),
	TP_printk("conn=%u xid=0x%08x handle=0x%08x length=%u offset=0x%llx", __entry->conn,
		  __entry->xid, __entry->handle, __entry->length, __entry->offset)
);

#define XPRTRDMA_CHUNK_EVENT(name) \
	DEFINE_EVENT(xprtrdma_chunk_class, name, \
		TP_PROTO(u32 conn, u32 xid, const struct rpcrdma_segment *segment), \
		TP_ARGS(conn, xid, segment))

XPRTRDMA_CHUNK_EVENT(xprtrdma_chunk_write);
XPRTRDMA_CHUNK_EVENT(xprtrdma_chunk_reply);

TRACE_EVENT(xprtrdma_post_send,
	TP_PROTO(u32 conn, u32 xid, u32 length, u32 requests),
	TP_ARGS(conn, xid, length, requests),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, length)
		__field(u32, requests)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->length = length;
		__entry->requests = requests;
	),
	TP_printk("conn=%u xid=0x%08x length=%u requests=%u", __entry->conn, __entry->xid,
		  __entry->length, __entry->requests)
);

TRACE_EVENT(xprtrdma_reply,
	TP_PROTO(u32 conn, const struct rpcrdma_header *header, u32 invalidation),
	TP_ARGS(conn, header, invalidation),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, type)
		__field(u32, credits)
		__field(u32, length)
		__field(u32, invalidation)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = header->xid;
		__entry->type = header->type;
		__entry->credits = header->credits;
		__entry->length = header->end - header->start;
		__entry->invalidation = invalidation;
	),
	TP_printk("conn=%u xid=0x%08x type=%s credits=%u length=%u invalidation=%s", __entry->conn,
		  __entry->xid, rpcrdma_show_type(__entry->type), __entry->credits,
		  __entry->length,
		  __print_symbolic(__entry->invalidation, { 0, "none" }, { 1, "remote" },
				   { 2, "local" }))
);

DECLARE_EVENT_CLASS(xprtrdma_callback_class,
	TP_PROTO(u32 conn, u32 xid, u32 length),
	TP_ARGS(conn, xid, length),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, length)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->length = length;
	),
	TP_printk("conn=%u xid=0x%08x length=%u", __entry->conn, __entry->xid, __entry->length)
);

#define XPRTRDMA_CALLBACK_EVENT(name) \
	DEFINE_EVENT(xprtrdma_callback_class, name, \
		TP_PROTO(u32 conn, u32 xid, u32 length), \
		TP_ARGS(conn, xid, length))

XPRTRDMA_CALLBACK_EVENT(xprtrdma_cb_call);
XPRTRDMA_CALLBACK_EVENT(xprtrdma_cb_reply);

DECLARE_EVENT_CLASS(xprtrdma_completion_class,
	TP_PROTO(u32 conn, const struct ib_wc *wc, u32 xid),
	TP_ARGS(conn, wc, xid),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, status)
		__field(u32, vendor_err)
		__array(char, name, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->conn = conn;
		__entry->xid = xid;
		__entry->status = wc->status;
		__entry->vendor_err = wc->status ? wc->vendor_err : 0;
		rpcrdma_trace_name(name, rpcrdma_status_meaning(wc->status).name);
	),
	TP_printk("conn=%u xid=0x%08x status=%s (%u/0x%x)", __entry->conn, __entry->xid,
		  __entry->name, __entry->status, __entry->vendor_err)
);

#define XPRTRDMA_COMPLETION_EVENT(name) \
	DEFINE_EVENT(xprtrdma_completion_class, name, \
		TP_PROTO(u32 conn, const struct ib_wc *wc, u32 xid), \
		TP_ARGS(conn, wc, xid))

XPRTRDMA_COMPLETION_EVENT(xprtrdma_wc_receive);
XPRTRDMA_COMPLETION_EVENT(xprtrdma_wc_send);
XPRTRDMA_COMPLETION_EVENT(xprtrdma_wc_fastreg);
XPRTRDMA_COMPLETION_EVENT(xprtrdma_wc_li);
XPRTRDMA_COMPLETION_EVENT(xprtrdma_wc_probe);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
