/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for the values that both modules trace. They are spelt as numbers, so
 * that trace-cmd decodes them without knowing our enums.
 */
#ifndef RPCRDMA_TRACE_H
#define RPCRDMA_TRACE_H

#include <rpcrdma/cause.h>
#include <rpcrdma/wire.h>

#define rpcrdma_show_type(type) \
	__print_symbolic(type, { 0, "RDMA_MSG" }, { 1, "RDMA_NOMSG" }, { 2, "RDMA_MSGP" }, \
			 { 3, "RDMA_DONE" }, { 4, "RDMA_ERROR" })

#define rpcrdma_show_error(error) __print_symbolic(error, { 1, "ERR_VERS" }, { 2, "ERR_CHUNK" })

/* Longer lists of names are recorded as text, in fields of these sizes. */
#define RPCRDMA_TRACE_NAME_SIZE		24
#define RPCRDMA_TRACE_ADDRESS_SIZE	56

#define rpcrdma_trace_name(field, text) strscpy_pad(__entry->field, text, sizeof(__entry->field))

#endif
