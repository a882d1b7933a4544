// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "tcp.h"

bool tcp_accepts(union address server, unsigned int port, const union address *from, int wait_ms)
{
	struct pollfd tcp = {
		socket(server.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), POLLOUT, 0
	};
	bool accepts;

	if (tcp.fd < 0)
		return false;
	address_set_port(&server, port);
	accepts = (!from->any.sa_family || !bind(tcp.fd, &from->any, sizeof(*from))) &&
		  (!connect(tcp.fd, &server.any, sizeof(server)) || errno == EINPROGRESS) &&
		  poll(&tcp, 1, wait_ms) == 1 && tcp.revents == POLLOUT;
	close(tcp.fd);
	return accepts;
}
