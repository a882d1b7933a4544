// SPDX-License-Identifier: GPL-2.0
/*
 * A TCP socket that never waits: for a TCP rail, and for a SYN that tests a path.
 * Its callbacks only queue the owner's work.
 */
#include <linux/random.h>
#include <linux/sunrpc/addr.h>
#include <linux/sunrpc/xprt.h>
#include <linux/sunrpc/xprtsock.h>
#include <net/tcp.h>
#include <rpcrdma/compat.h>

#include "base/workqueues.h"
#include "socket.h"

#define RESERVED_PORTS (RPC_DEF_MAX_RESVPORT - RPC_DEF_MIN_RESVPORT + 1)

/* A firewall's ICMP error gives ECONNREFUSED too, but only as often as its rate limit allows. */
static bool xprtrdma_socket_is_answered(const struct sock *sk)
{
	return sk->sk_state == TCP_ESTABLISHED ||
	       (READ_ONCE(sk->sk_err) == ECONNREFUSED && READ_ONCE(tcp_sk(sk)->segs_in));
}

static void xprtrdma_socket_on_event(struct sock *sk)
{
	struct xprtrdma_socket *socket;

	read_lock_bh(&sk->sk_callback_lock);
	socket = sk->sk_user_data;
	if (socket && !socket->round_trip_ms && xprtrdma_socket_is_answered(sk))
		WRITE_ONCE(socket->round_trip_ms, ktime_ms_delta(ktime_get(), socket->began) + 1);
	if (socket && socket->work)
		mod_delayed_work(xprtrdma_workqueue, socket->work, 0);
	read_unlock_bh(&sk->sk_callback_lock);
}

static void xprtrdma_socket_on_write_space(struct sock *sk)
{
	if (sk_stream_is_writeable(sk) && test_and_clear_bit(SOCK_NOSPACE, &sk->sk_socket->flags))
		xprtrdma_socket_on_event(sk);
}

static void xprtrdma_socket_attach(struct xprtrdma_socket *socket)
{
	struct sock *sk = socket->sock->sk;

	write_lock_bh(&sk->sk_callback_lock);
	socket->saved.state_change = sk->sk_state_change;
	socket->saved.data_ready = sk->sk_data_ready;
	socket->saved.write_space = sk->sk_write_space;
	socket->saved.error_report = sk->sk_error_report;
	sk->sk_user_data = socket;
	sk->sk_state_change = xprtrdma_socket_on_event;
	sk->sk_data_ready = xprtrdma_socket_on_event;
	sk->sk_write_space = xprtrdma_socket_on_write_space;
	sk->sk_error_report = xprtrdma_socket_on_event;
	write_unlock_bh(&sk->sk_callback_lock);
}

static void xprtrdma_socket_detach(struct xprtrdma_socket *socket)
{
	struct sock *sk = socket->sock->sk;

	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = NULL;
	sk->sk_state_change = socket->saved.state_change;
	sk->sk_data_ready = socket->saved.data_ready;
	sk->sk_write_space = socket->saved.write_space;
	sk->sk_error_report = socket->saved.error_report;
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
}

/* Its lock is taken within page faults, which that of a user's socket is not. */
static void xprtrdma_socket_reclassify(struct sock *sk)
{
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	static struct lock_class_key spinlock_key, owner_key;

	sock_lock_init_class_and_name(sk, "slock-xprtrdma", &spinlock_key, "sk_lock-xprtrdma",
				      &owner_key);
#endif
}

static int xprtrdma_socket_create(struct xprtrdma_socket *socket, struct net *net, int family,
				  struct delayed_work *work)
{
	struct socket *sock;
	int error = sock_create_kern(net, family, SOCK_STREAM, IPPROTO_TCP, &sock);

	if (error)
		return error;
	*socket = (struct xprtrdma_socket){ sock, work };
	xprtrdma_socket_reclassify(sock->sk);
	/* Writeback may be waiting for it, so it must not wait for reclaim. */
	sock->sk->sk_allocation = GFP_ATOMIC;
	compat_avoid_task_frag(sock->sk);
	xprtrdma_socket_attach(socket);
	return 0;
}

static int xprtrdma_socket_bind(struct xprtrdma_socket *socket, struct sockaddr_storage from,
				u16 port)
{
	from.ss_family = socket->sock->sk->sk_family;
	rpc_set_port((struct sockaddr *)&from, port);
	return kernel_bind(socket->sock, (void *)&from, sizeof(from));
}

/* Exports are `secure` by default, and over RDMA one admits us even with noresvport. */
static int xprtrdma_socket_bind_reserved(struct xprtrdma_socket *socket,
					 struct sockaddr_storage from)
{
	u32 first = get_random_u32() % RESERVED_PORTS, i;
	int error = -EADDRINUSE;

	for (i = 0; i < RESERVED_PORTS && error == -EADDRINUSE; i++)
		error = xprtrdma_socket_bind(socket, from,
					     RPC_DEF_MIN_RESVPORT + (first + i) % RESERVED_PORTS);
	return error;
}

static int xprtrdma_socket_start(struct xprtrdma_socket *socket, struct sockaddr_storage to)
{
	int error;

	socket->began = ktime_get();
	error = kernel_connect(socket->sock, (void *)&to, sizeof(to), O_NONBLOCK);
	return error == -EINPROGRESS ? 0 : error;
}

int xprtrdma_socket_connect(struct xprtrdma_socket *socket, struct net *net,
			    struct sockaddr_storage from, u16 source_port, struct sockaddr_storage to,
			    struct delayed_work *work)
{
	int error = xprtrdma_socket_create(socket, net, to.ss_family, work);

	if (error)
		return error;
	tcp_sock_set_nodelay(socket->sock->sk);
	sock_set_keepalive(socket->sock->sk);
	/* The probe has a deadline of its own. */
	compat_tcp_set_keepcnt(socket->sock->sk, MAX_TCP_KEEPCNT);
	error = source_port ? xprtrdma_socket_bind(socket, from, source_port) :
			      xprtrdma_socket_bind_reserved(socket, from);
	/* Keep others off the port until the address is back. */
	if (source_port && error == -EADDRNOTAVAIL)
		xprtrdma_socket_bind(socket, (struct sockaddr_storage){}, source_port);
	return error ?: xprtrdma_socket_start(socket, to);
}

/* Sends a SYN, whose answer gives the round trip. */
int xprtrdma_socket_ping(struct xprtrdma_socket *socket, struct net *net,
			 struct sockaddr_storage from, struct sockaddr_storage to,
			 struct delayed_work *work)
{
	rpc_set_port((struct sockaddr *)&to, XPRTRDMA_DISCARD_PORT);
	return xprtrdma_socket_create(socket, net, to.ss_family, work) ?:
	       xprtrdma_socket_bind(socket, from, 0) ?: xprtrdma_socket_start(socket, to);
}

/* Zero once it is connected, -EINPROGRESS until then, or why it has failed. */
int xprtrdma_socket_status(const struct xprtrdma_socket *socket)
{
	const struct sock *sk = socket->sock->sk;

	switch (READ_ONCE(sk->sk_state)) {
	case TCP_SYN_SENT:
	case TCP_SYN_RECV:
		return -EINPROGRESS;
	case TCP_ESTABLISHED:
	case TCP_CLOSE_WAIT:
		return 0;
	default:
		return -(READ_ONCE(sk->sk_err) ?: ECONNRESET);
	}
}

struct sockaddr_storage xprtrdma_socket_source(const struct xprtrdma_socket *socket)
{
	struct sockaddr_storage source = {};

	kernel_getsockname(socket->sock, (void *)&source);
	return source;
}

int xprtrdma_socket_send(struct xprtrdma_socket *socket, struct bio_vec *pieces, u32 count,
			 u32 length, bool more)
{
	int sent = compat_send_pages(socket->sock, pieces, count, length,
				     MSG_DONTWAIT | MSG_NOSIGNAL | (more ? MSG_MORE : 0));

	return compat_send_lacks_room(sent) ? 0 : sent;
}

int xprtrdma_socket_receive(struct xprtrdma_socket *socket, struct kvec *pieces, u32 count,
			    u32 length)
{
	struct msghdr message = {};
	int received = kernel_recvmsg(socket->sock, &message, pieces, count, length, MSG_DONTWAIT);

	return received == -EAGAIN ? 0 : received ?: -EPIPE;
}

/*
 * Has the peer's TCP been heard within that time? If not, it is sent a keepalive. None goes
 * while the peer's window is shut, and TCP's own probes of that come ever more seldom.
 */
bool xprtrdma_socket_probe(struct xprtrdma_socket *socket, u32 within_ms)
{
	struct tcp_info info;

	tcp_get_info(socket->sock->sk, &info);
	if (info.tcpi_last_ack_recv < within_ms ||
	    (info.tcpi_notsent_bytes && !info.tcpi_unacked && !info.tcpi_probes))
		return true;
	tcp_sock_set_keepidle(socket->sock->sk, 1);
	return false;
}

/*
 * After a plain close, TCP would go on sending old calls. Afterwards there is no event,
 * and the socket can be copied. It keeps its port, if it was bound to one.
 */
void xprtrdma_socket_abort(struct xprtrdma_socket *socket)
{
	struct sockaddr_storage nowhere = { .ss_family = AF_UNSPEC };

	if (!socket->sock)
		return;
	xprtrdma_socket_detach(socket);
	kernel_connect(socket->sock, (void *)&nowhere, sizeof(nowhere), O_NONBLOCK);
}

void xprtrdma_socket_close(struct xprtrdma_socket *socket)
{
	xprtrdma_socket_abort(socket);
	if (socket->sock)
		sock_release(socket->sock);
	*socket = (struct xprtrdma_socket){};
}
