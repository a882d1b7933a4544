// SPDX-License-Identifier: GPL-2.0
/* In the place of xprtrdma/conn/socket.c. A SYN is sent again each second while its rail is cut. */
#include "socket.h"

#define SYN_RESEND_MS	1000
#define LAST_FRAGMENT	0x80000000U
#define FIRST_PORT	665

struct tcp tcp;
static LIST_HEAD(sockets);

static void notify(struct socket *socket)
{
	if (socket->user && socket->user->work)
		mod_delayed_work(NULL, socket->user->work, 0);
}

static void answer_syn(struct work_struct *work)
{
	struct socket *socket = container_of(work, struct socket, handshake);
	struct fake_rail *rail = socket->rail;

	if (rail->cut || (rail->has_firewall && socket->port != NFS_PORT)) {
		fake_work_queue(NULL, work, SYN_RESEND_MS);
		return;
	}
	socket->status = socket->port == NFS_PORT && !rail->no_tcp_listener ? 0 : -ECONNREFUSED;
	socket->user->round_trip_ms = jiffies - socket->user->began + 1;
	if (!socket->status && rpc_get_port(&socket->source))
		tcp.latest = socket;
	notify(socket);
}

static bool is_taken(u16 port)
{
	struct socket *socket;

	list_for_each_entry(socket, &sockets, node)
		if (port && rpc_get_port(&socket->source) == port)
			return true;
	return false;
}

static int start(struct xprtrdma_socket *user, u16 source_port, struct sockaddr_storage to,
		 struct delayed_work *work)
{
	struct socket *socket;

	fake_check(!user->sock, "a socket is lost");
	if (is_taken(source_port))
		return -EADDRINUSE;
	socket = kzalloc(sizeof(*socket), GFP_KERNEL);
	if (!socket)
		return -ENOMEM;
	*user = (struct xprtrdma_socket){ socket, work, jiffies };
	socket->user = user;
	socket->rail = fake_rail_to((struct sockaddr *)&to);
	socket->source = fake_address(fake.one_source ? 0 : socket->rail - fake.rails, fake.host ?: 2);
	rpc_set_port(&socket->source, source_port);
	socket->port = rpc_get_port(&to);
	socket->status = -EINPROGRESS;
	socket->rail->syns++;
	list_add_tail(&socket->node, &sockets);
	INIT_WORK(&socket->handshake, answer_syn);
	fake_work_queue(NULL, &socket->handshake, 2 * socket->rail->delay_ms);
	return 0;
}

/* No port comes twice by itself. */
int xprtrdma_socket_connect(struct xprtrdma_socket *socket, struct net *net,
			    struct sockaddr_storage from, u16 source_port, struct sockaddr_storage to,
			    struct delayed_work *work)
{
	static u16 ports;

	return start(socket, source_port ?: FIRST_PORT + ports++ % 60000, to, work);
}

int xprtrdma_socket_ping(struct xprtrdma_socket *socket, struct net *net,
			 struct sockaddr_storage from, struct sockaddr_storage to,
			 struct delayed_work *work)
{
	rpc_set_port(&to, XPRTRDMA_DISCARD_PORT);
	return start(socket, 0, to, work);
}

int xprtrdma_socket_status(const struct xprtrdma_socket *socket)
{
	return socket->sock->status;
}

struct sockaddr_storage xprtrdma_socket_source(const struct xprtrdma_socket *socket)
{
	return socket->sock->source;
}

static void append(struct stream *stream, const void *bytes, u32 length)
{
	if (stream->taken == stream->length)
		stream->taken = stream->length = 0;
	if (stream->length + length >= stream->room) {
		stream->room = 2 * (stream->length + length) + 1;
		stream->bytes = realloc(stream->bytes, stream->room);
	}
	memcpy(stream->bytes + stream->length, bytes, length);
	stream->length += length;
}

int xprtrdma_socket_send(struct xprtrdma_socket *user, struct bio_vec *pieces, u32 count, u32 length,
			 bool more)
{
	struct socket *socket = user->sock;
	u32 left, described = 0;

	might_sleep();
	for (u32 i = 0; i < count; described += pieces[i++].bv_len)
		fake_check(pieces[i].bv_len && pieces[i].bv_offset + pieces[i].bv_len <= PAGE_SIZE,
			   "a send leaves its page");
	fake_check(length && length == described, "a send's pieces do not add up to it");
	if (socket->status)
		return socket->status;
	if (tcp.window)
		length = min(length, tcp.window - (socket->calls.length - socket->calls.taken));
	length = min(length, tcp.step ?: length);
	for (left = length; left; pieces++) {
		u32 step = min(left, pieces->bv_len);

		append(&socket->calls, page_address(pieces->bv_page) + pieces->bv_offset, step);
		left -= step;
	}
	return length;
}

int xprtrdma_socket_receive(struct xprtrdma_socket *user, struct kvec *pieces, u32 count, u32 length)
{
	struct stream *replies = &user->sock->replies;
	u32 left, moved;

	fake_check(length, "a receive of nothing looks like the end of the stream");
	if (user->sock->status)
		return user->sock->status;
	moved = min3(length, replies->length - replies->taken, tcp.step ?: length);
	for (left = moved; left; pieces++, count--) {
		u32 step = min(left, pieces->iov_len);

		fake_check(count, "a receive is longer than its pieces");
		memcpy(pieces->iov_base, replies->bytes + replies->taken, step);
		replies->taken += step;
		left -= step;
	}
	return moved;
}

bool xprtrdma_socket_probe(struct xprtrdma_socket *socket, u32 within_ms)
{
	return !socket->sock->rail->cut;
}

void xprtrdma_socket_abort(struct xprtrdma_socket *user)
{
	struct socket *socket = user->sock;

	might_sleep();
	if (!socket)
		return;
	cancel_work_sync(&socket->handshake);
	socket->user = NULL;
	socket->status = -EPIPE;
	if (tcp.latest == socket)
		tcp.latest = NULL;
}

void xprtrdma_socket_close(struct xprtrdma_socket *user)
{
	struct socket *socket = user->sock;

	xprtrdma_socket_abort(user);
	*user = (struct xprtrdma_socket){};
	if (!socket)
		return;
	list_del(&socket->node);
	free(socket->calls.bytes);
	free(socket->replies.bytes);
	kfree(socket);
}

struct socket *socket_next_reachable(struct socket *socket)
{
	struct list_head *node;

	for (node = socket ? socket->node.next : sockets.next; node != &sockets; node = node->next) {
		socket = container_of(node, struct socket, node);
		if (!socket->status && !socket->rail->cut)
			return socket;
	}
	return NULL;
}

u32 socket_take_record(struct socket *socket, const u8 **record)
{
	static u8 whole[LARGEST_RPC] __aligned(4);
	struct stream *calls = &socket->calls;
	u32 there = calls->length - calls->taken, length;
	__be32 marker;

	if (there < sizeof(marker))
		return 0;
	memcpy(&marker, calls->bytes + calls->taken, sizeof(marker));
	length = ntohl(marker) & ~LAST_FRAGMENT;
	fake_check(ntohl(marker) & LAST_FRAGMENT && length <= LARGEST_RPC, "a marker is wrong");
	if (there < sizeof(marker) + length)
		return 0;
	*record = memcpy(whole, calls->bytes + calls->taken + sizeof(marker), length);
	calls->taken += sizeof(marker) + length;
	socket->records++;
	notify(socket);
	return length;
}

void socket_give(struct socket *socket, const void *bytes, u32 length)
{
	append(&socket->replies, bytes, length);
	notify(socket);
}

void socket_give_record(struct socket *socket, const void *record, u32 length)
{
	do {
		u32 step = min(length, tcp.fragment ?: length);
		__be32 marker = htonl(step | (step == length ? LAST_FRAGMENT : 0));

		socket_give(socket, &marker, sizeof(marker));
		socket_give(socket, record, step);
		record += step;
		length -= step;
	} while (length);
}

void socket_reset(struct socket *socket)
{
	socket->status = -ECONNRESET;
	notify(socket);
}
