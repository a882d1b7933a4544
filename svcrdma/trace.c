// SPDX-License-Identifier: GPL-2.0
/*
 * The trace events themselves, and those that take some work to fire.
 */
#define CREATE_TRACE_POINTS
#include "trace.h"

/* Scripts expect a flush and an error of each operation under separate names. */
#define TRACE_OUTCOME(name, conn, wc, xid) do {			\
	if ((wc)->status == IB_WC_SUCCESS)			\
		trace_svcrdma_wc_##name(conn, wc, xid);		\
	else if ((wc)->status == IB_WC_WR_FLUSH_ERR)		\
		trace_svcrdma_wc_##name##_flush(conn, wc, xid);	\
	else							\
		trace_svcrdma_wc_##name##_err(conn, wc, xid);	\
} while (0)

void svcrdma_trace_completion(const struct svcrdma_conn *conn, const struct ib_wc *wc,
			      enum rpcrdma_operation operation, u32 xid)
{
	if (operation == RPCRDMA_OP_RECEIVE)
		TRACE_OUTCOME(recv, conn, wc, xid);
	else if (operation == RPCRDMA_OP_SEND)
		TRACE_OUTCOME(send, conn, wc, xid);
	else if (operation == RPCRDMA_OP_READ)
		TRACE_OUTCOME(read, conn, wc, xid);
	else if (operation == RPCRDMA_OP_WRITE)
		TRACE_OUTCOME(write, conn, wc, xid);
	else
		trace_svcrdma_wc_probe(conn, wc, xid);
}

static void svcrdma_trace_chunk(const struct svcrdma_conn *conn, const struct rpcrdma_header *header,
				const struct rpcrdma_chunk *chunk)
{
	u32 i;

	for (i = 0; chunk->length && i < chunk->segments; i++) {
		struct rpcrdma_segment segment = rpcrdma_segment(header, chunk, i);

		if (chunk->stride == RPCRDMA_READ_SEGMENT_SIZE)
			trace_svcrdma_chunk_read(conn, header->xid, chunk->position, &segment);
		else if (chunk == &header->reply)
			trace_svcrdma_chunk_reply(conn, header->xid, &segment);
		else
			trace_svcrdma_chunk_write(conn, header->xid, &segment);
	}
}

void svcrdma_trace_read_list(const struct svcrdma_conn *conn, const struct rpcrdma_header *header)
{
	u32 i;

	for (i = 0; trace_svcrdma_chunk_read_enabled() && i < header->read_count; i++)
		svcrdma_trace_chunk(conn, header, &header->reads[i]);
}

/* Apart, so that only a traced reply has to clear the header on its stack. */
static noinline void svcrdma_trace_sent_chunks(const struct svcrdma_conn *conn,
					       const struct rpcrdma_buffer *buffer, u32 length)
{
	struct rpcrdma_header header;
	u32 i;

	rpcrdma_decode(&header, buffer->pages, buffer->start, length);
	for (i = 0; i < header.write_count; i++)
		svcrdma_trace_chunk(conn, &header, &header.writes[i]);
	svcrdma_trace_chunk(conn, &header, &header.reply);
}

/* The chunks that a reply uses, as it is about to return them. */
void svcrdma_trace_reply_chunks(const struct svcrdma_conn *conn, const struct rpcrdma_buffer *buffer,
				u32 length)
{
	if (trace_svcrdma_chunk_write_enabled() || trace_svcrdma_chunk_reply_enabled())
		svcrdma_trace_sent_chunks(conn, buffer, length);
}
