/* SPDX-License-Identifier: GPL-2.0 */
/* TCP beneath the client, and the server's end of its connections. */
#ifndef SOCKET_H
#define SOCKET_H

#include <xprtrdma/conn/socket.h>

#include "message.h"

struct stream {
	u8 *bytes;
	u32 length, taken, room;
};

struct socket {
	struct list_head node;
	struct xprtrdma_socket *user;	/* until it is aborted */
	struct fake_rail *rail;
	struct sockaddr_storage source;
	u16 port;			/* the server's */
	int status;
	struct work_struct handshake;
	struct stream calls, replies;
	u32 records;			/* that the server has taken */
};

struct tcp {
	/* For a test to set. */
	u32 window;			/* bytes that the server has not taken; zero for no limit */
	u32 step;			/* the most that one send or receive moves; likewise */
	u32 fragment;			/* the most in one fragment of a reply; likewise */

	/* For a test to read. */
	u32 calls;
	u16 last_port;			/* the source of the last call */
	struct socket *latest;		/* to have connected, while it is open */
};

extern struct tcp tcp;

/* Goes through the connections that work and are not cut off, starting after NULL. */
struct socket *socket_next_reachable(struct socket *socket);
/* Returns the length of the next whole record, which stays until the next use, or zero. */
u32 socket_take_record(struct socket *socket, const u8 **record);
void socket_give(struct socket *socket, const void *bytes, u32 length);
void socket_give_record(struct socket *socket, const void *record, u32 length);
void socket_reset(struct socket *socket);

#endif
