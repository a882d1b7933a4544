/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TCP_CONN_H
#define XPRTRDMA_TCP_CONN_H

#include "conn/conn.h"
#include "record.h"

/* A connection's socket, and the records on their way in and out. */
struct xprtrdma_tcp_conn {
	struct xprtrdma_conn base;
	struct xprtrdma_socket socket;
	struct delayed_work work;	/* at each event of the socket */
	struct xprtrdma_record_reader reader;	/* the work's */

	struct mutex write_mutex;	/* guards the list; its holder never waits for the peer */
	struct list_head unwritten;
	u32 unwritten_bytes;		/* under base.lock */
};

static inline struct xprtrdma_tcp_conn *xprtrdma_tcp_of(struct xprtrdma_conn *conn)
{
	return container_of(conn, struct xprtrdma_tcp_conn, base);
}

void xprtrdma_tcp_fail(struct xprtrdma_tcp_conn *conn, int error);
void xprtrdma_tcp_look_later(struct xprtrdma_tcp_conn *conn);

#endif
