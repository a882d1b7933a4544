/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONN_SOCKET_H
#define XPRTRDMA_CONN_SOCKET_H

#include <linux/bvec.h>
#include <linux/net.h>
#include <linux/workqueue.h>

/* Nothing listens there, so a server's kernel answers a SYN and keeps no state. */
#define XPRTRDMA_DISCARD_PORT 9

/* All zero while it is closed. */
struct xprtrdma_socket {
	struct socket *sock;
	struct delayed_work *work;	/* run at each event; may be NULL */
	ktime_t began;
	u32 round_trip_ms;		/* of the SYN; zero until that is accepted or refused */
	struct {
		void (*state_change)(struct sock *sk);
		void (*data_ready)(struct sock *sk);
		void (*write_space)(struct sock *sk);
		void (*error_report)(struct sock *sk);
	} saved;
};

static inline u32 xprtrdma_socket_round_trip(const struct xprtrdma_socket *socket)
{
	return READ_ONCE(socket->round_trip_ms);
}

/* With an empty @from the route decides. After a failure the caller still closes it. */
int xprtrdma_socket_connect(struct xprtrdma_socket *socket, struct net *net,
			    struct sockaddr_storage from, u16 source_port, struct sockaddr_storage to,
			    struct delayed_work *work);
int xprtrdma_socket_ping(struct xprtrdma_socket *socket, struct net *net,
			 struct sockaddr_storage from, struct sockaddr_storage to,
			 struct delayed_work *work);
int xprtrdma_socket_status(const struct xprtrdma_socket *socket);
struct sockaddr_storage xprtrdma_socket_source(const struct xprtrdma_socket *socket);

/* These return a count of bytes, which is zero if they would have to wait, or an error. */
int xprtrdma_socket_send(struct xprtrdma_socket *socket, struct bio_vec *pieces, u32 count,
			 u32 length, bool more);
int xprtrdma_socket_receive(struct xprtrdma_socket *socket, struct kvec *pieces, u32 count,
			    u32 length);

bool xprtrdma_socket_probe(struct xprtrdma_socket *socket, u32 within_ms);
void xprtrdma_socket_abort(struct xprtrdma_socket *socket);
void xprtrdma_socket_close(struct xprtrdma_socket *socket);

#endif
