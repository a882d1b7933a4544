/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for the values that both modules trace. They are spelt as numbers, so
 * that trace-cmd decodes them without knowing our enums.
 */
#ifndef RPCRDMA_TRACE_H
#define RPCRDMA_TRACE_H

#include <rpcrdma/event.h>
#include <rpcrdma/wire.h>

#define rpcrdma_show_type(type) \
	__print_symbolic(type, { 0, "RDMA_MSG" }, { 1, "RDMA_NOMSG" }, { 2, "RDMA_MSGP" }, \
			 { 3, "RDMA_DONE" }, { 4, "RDMA_ERROR" })

#define rpcrdma_show_error(error) __print_symbolic(error, { 1, "ERR_VERS" }, { 2, "ERR_CHUNK" })

/* Longer lists of names are recorded as text, in fields of these sizes. */
#define RPCRDMA_TRACE_NAME_SIZE		24
#define RPCRDMA_TRACE_ADDRESS_SIZE	56

#define rpcrdma_trace_name(field, text) strscpy_pad(__entry->field, text, sizeof(__entry->field))

#define RPCRDMA_DISCONNECT_EVENT(title) TRACE_EVENT(title,					\
	TP_PROTO(const struct rpcrdma_event *event),						\
	TP_ARGS(event),										\
	TP_STRUCT__entry(									\
		__field(u32, conn)								\
		__field(u32, calls)								\
		__field(u32, xid)								\
		__field(int, error)								\
		__array(char, peer, RPCRDMA_TRACE_ADDRESS_SIZE)					\
		__array(char, event, RPCRDMA_TRACE_NAME_SIZE)					\
		__array(char, cause, RPCRDMA_TRACE_NAME_SIZE)					\
		__array(char, operation, RPCRDMA_TRACE_NAME_SIZE)				\
	),											\
	TP_fast_assign(										\
		__entry->conn = event->identity.conn;						\
		__entry->calls = event->calls;							\
		__entry->xid = event->cause.xid;						\
		__entry->error = event->cause.error;						\
		snprintf(__entry->peer, sizeof(__entry->peer), "%pISpc", &event->identity.peer);	\
		rpcrdma_trace_name(event, rpcrdma_event_name(event->kind));			\
		rpcrdma_trace_name(cause, rpcrdma_cause_meaning(&event->cause).name);		\
		rpcrdma_trace_name(operation, rpcrdma_operation_name(event->cause.operation));	\
	),											\
	TP_printk("conn=%u peer=%s event=%s calls=%u cause=%s xid=0x%08x error=%d operation=%s",	\
		  __entry->conn, __entry->peer, __entry->event, __entry->calls, __entry->cause,	\
		  __entry->xid, __entry->error, __entry->operation)				\
)

#endif
