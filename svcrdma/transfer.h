/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_TRANSFER_H
#define SVCRDMA_TRANSFER_H

#include <rdma/rw.h>
#include <rpcrdma/pages.h>

#include "conn.h"

/* As many as rdma_rw has memory regions for, so that its pool never runs dry. */
#define SVCRDMA_MAX_TRANSFERS		32U
#define SVCRDMA_TRANSFER_PAGES		256U
#define SVCRDMA_TRANSFER_REQUESTS	16U

/* An RDMA Read or Write of part of one segment. */
struct svcrdma_transfer {
	struct svcrdma_work work;
	struct sg_table table;
	u32 entries;		/* of the table, in use */
	struct ib_sge *sges;
	struct ib_sge last_byte;
	union {
		struct ib_rdma_wr requests[SVCRDMA_TRANSFER_REQUESTS];
		struct rdma_rw_ctx rw;
	};
};

int svcrdma_transfer_prealloc(struct svcrdma_conn *conn);
void svcrdma_transfer_trim(struct svcrdma_conn *conn);
struct svcrdma_transfer *svcrdma_transfer_peek(struct svcrdma_conn *conn);
u32 svcrdma_transfer_cover(struct svcrdma_conn *conn, struct svcrdma_transfer *transfer,
			   const struct xdr_buf *message, u32 offset, u32 length);
bool svcrdma_transfer_shorten(struct svcrdma_conn *conn, struct svcrdma_transfer *transfer,
			      const struct xdr_buf *message, u32 offset, u32 *length);
struct ib_send_wr *svcrdma_transfer_map(struct svcrdma_conn *conn,
					struct svcrdma_transfer *transfer, u32 handle, u64 remote);

/* From the fence, before and after the queue pair is destroyed. */
void svcrdma_transfer_return_regions(struct svcrdma_conn *conn);
void svcrdma_transfer_free_all(struct svcrdma_conn *conn);

#endif
