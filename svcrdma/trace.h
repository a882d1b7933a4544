/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The server's trace events. Each names its connection, and the XID if it has one.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rpcrdma

#if !defined(SVCRDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SVCRDMA_TRACE_H

#include <linux/tracepoint.h>
#include <rpcrdma/buffer.h>
#include <rpcrdma/trace.h>

#include "conn.h"

#ifndef TRACE_HEADER_MULTI_READ
void svcrdma_trace_completion(const struct svcrdma_conn *conn, const struct ib_wc *wc,
			      enum rpcrdma_operation operation, u32 xid);
void svcrdma_trace_read_list(const struct svcrdma_conn *conn, const struct rpcrdma_header *header);
void svcrdma_trace_reply_chunks(const struct svcrdma_conn *conn, const struct rpcrdma_buffer *buffer,
				u32 length);
#endif

TRACE_EVENT(svcrdma_accept,
	TP_PROTO(const struct svcrdma_conn *conn),
	TP_ARGS(conn),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, qp)
		__field(u32, credits)
		__field(u32, read_depth)
		__field(u32, send)
		__field(u32, recv)
		__array(char, peer, RPCRDMA_TRACE_ADDRESS_SIZE)
		__array(char, device, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->qp = conn->verbs.qp->qp_num;
		__entry->credits = conn->credits;
		__entry->read_depth = conn->read_depth;
		__entry->send = conn->agreed.send_size;
		__entry->recv = conn->agreed.receive_size;
		snprintf(__entry->peer, sizeof(__entry->peer), "%pISpc", &conn->peer);
		rpcrdma_trace_name(device, svcrdma_conn_device(conn)->name);
	),
	TP_printk("conn=%u peer=%s device=%s qp=%u credits=%u read_depth=%u send=%u recv=%u",
		  __entry->conn, __entry->peer, __entry->device, __entry->qp, __entry->credits,
		  __entry->read_depth, __entry->send, __entry->recv)
);

TRACE_EVENT(svcrdma_state,
	TP_PROTO(const struct svcrdma_conn *conn, enum svcrdma_state next),
	TP_ARGS(conn, next),
	TP_STRUCT__entry(
		__field(u32, conn)
		__array(char, from, RPCRDMA_TRACE_NAME_SIZE)
		__array(char, to, RPCRDMA_TRACE_NAME_SIZE)
		__array(char, cause, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		rpcrdma_trace_name(from, svcrdma_state_name(conn->state));
		rpcrdma_trace_name(to, svcrdma_state_name(next));
		rpcrdma_trace_name(cause, rpcrdma_cause_meaning(&conn->cause).name);
	),
	TP_printk("conn=%u %s -> %s cause=%s", __entry->conn, __entry->from, __entry->to,
		  __entry->cause)
);

RPCRDMA_DISCONNECT_EVENT(svcrdma_disconnect);

TRACE_EVENT(svcrdma_decode_rqst,
	TP_PROTO(const struct svcrdma_conn *conn, const struct rpcrdma_header *header),
	TP_ARGS(conn, header),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, version)
		__field(u32, credits)
		__field(u32, type)
		__field(u32, length)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = header->xid;
		__entry->version = header->version;
		__entry->credits = header->credits;
		__entry->type = header->type;
		__entry->length = header->end - header->start;
	),
	TP_printk("conn=%u xid=0x%08x vers=%u credits=%u type=%s length=%u", __entry->conn,
		  __entry->xid, __entry->version, __entry->credits,
		  rpcrdma_show_type(__entry->type), __entry->length)
);

TRACE_EVENT(svcrdma_refuse,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid, enum rpcrdma_error error),
	TP_ARGS(conn, xid, error),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, error)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
		__entry->error = error;
	),
	TP_printk("conn=%u xid=0x%08x error=%s", __entry->conn, __entry->xid,
		  rpcrdma_show_error(__entry->error))
);

TRACE_EVENT(svcrdma_park,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid),
	TP_ARGS(conn, xid),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
	),
	TP_printk("conn=%u xid=0x%08x", __entry->conn, __entry->xid)
);

TRACE_EVENT(svcrdma_chunk_read,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid, u32 position,
		 const struct rpcrdma_segment *segment),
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
		__entry->conn = conn->id;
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

DECLARE_EVENT_CLASS(svcrdma_chunk_class,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid, const struct rpcrdma_segment *segment),
	TP_ARGS(conn, xid, segment),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, handle)
		__field(u32, length)
		__field(u64, offset)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
		__entry->handle = segment->handle;
		__entry->length = segment->length;
		__entry->offset = segment->offset;
	),
	TP_printk("conn=%u xid=0x%08x handle=0x%08x length=%u offset=0x%llx", __entry->conn,
		  __entry->xid, __entry->handle, __entry->length, __entry->offset)
);

#define SVCRDMA_CHUNK_EVENT(name) \
	DEFINE_EVENT(svcrdma_chunk_class, name, \
		TP_PROTO(const struct svcrdma_conn *conn, u32 xid, const struct rpcrdma_segment *segment), \
		TP_ARGS(conn, xid, segment))

SVCRDMA_CHUNK_EVENT(svcrdma_chunk_write);
SVCRDMA_CHUNK_EVENT(svcrdma_chunk_reply);

TRACE_EVENT(svcrdma_post_send,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid, u32 length, u32 invalidate),
	TP_ARGS(conn, xid, length, invalidate),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, credits)
		__field(u32, length)
		__field(u32, invalidate)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
		__entry->credits = conn->grant;
		__entry->length = length;
		__entry->invalidate = invalidate;
	),
	TP_printk("conn=%u xid=0x%08x credits=%u length=%u invalidate=0x%08x", __entry->conn,
		  __entry->xid, __entry->credits, __entry->length, __entry->invalidate)
);

DECLARE_EVENT_CLASS(svcrdma_callback_class,
	TP_PROTO(const struct svcrdma_conn *conn, u32 xid, u32 length),
	TP_ARGS(conn, xid, length),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, length)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
		__entry->length = length;
	),
	TP_printk("conn=%u xid=0x%08x length=%u", __entry->conn, __entry->xid, __entry->length)
);

#define SVCRDMA_CALLBACK_EVENT(name) \
	DEFINE_EVENT(svcrdma_callback_class, name, \
		TP_PROTO(const struct svcrdma_conn *conn, u32 xid, u32 length), \
		TP_ARGS(conn, xid, length))

SVCRDMA_CALLBACK_EVENT(svcrdma_cb_call);
SVCRDMA_CALLBACK_EVENT(svcrdma_cb_reply);

DECLARE_EVENT_CLASS(svcrdma_completion_class,
	TP_PROTO(const struct svcrdma_conn *conn, const struct ib_wc *wc, u32 xid),
	TP_ARGS(conn, wc, xid),
	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, status)
		__field(u32, vendor_err)
		__array(char, name, RPCRDMA_TRACE_NAME_SIZE)
	),
	TP_fast_assign(
		__entry->conn = conn->id;
		__entry->xid = xid;
		__entry->status = wc->status;
		__entry->vendor_err = wc->status ? wc->vendor_err : 0;
		rpcrdma_trace_name(name, rpcrdma_status_meaning(wc->status).name);
	),
	TP_printk("conn=%u xid=0x%08x status=%s (%u/0x%x)", __entry->conn, __entry->xid,
		  __entry->name, __entry->status, __entry->vendor_err)
);

#define SVCRDMA_COMPLETION_EVENT(name) \
	DEFINE_EVENT(svcrdma_completion_class, name, \
		TP_PROTO(const struct svcrdma_conn *conn, const struct ib_wc *wc, u32 xid), \
		TP_ARGS(conn, wc, xid))

SVCRDMA_COMPLETION_EVENT(svcrdma_wc_recv);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_recv_flush);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_recv_err);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_send);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_send_flush);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_send_err);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_read);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_read_flush);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_read_err);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_write);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_write_flush);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_write_err);
SVCRDMA_COMPLETION_EVENT(svcrdma_wc_probe);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
