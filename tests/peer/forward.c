// SPDX-License-Identifier: GPL-2.0
/*
 * One RPC to this machine's own NFS server, over TCP. It gives the driver true
 * replies to bend, and a path to the files that involves no RDMA transport.
 */
#include <sys/socket.h>
#include <sys/uio.h>

#include "peer.h"

#define NFS_PORT 2049
#define TIMEOUT_SECONDS 60
#define LAST_FRAGMENT 0x80000000u

static int connect_to_nfsd(void)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };
	struct sockaddr_in nfsd = {
		.sin_family = AF_INET,
		.sin_port = htons(NFS_PORT),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	/* Exports are "secure" by default, and so want a privileged port. */
	if (fd < 0 || bindresvport(fd, NULL) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ||
	    connect(fd, (struct sockaddr *)&nfsd, sizeof(nfsd)))
		err(1, "connecting to nfsd");
	return fd;
}

static void send_record(int fd, struct bytes record)
{
	uint32_t mark = htonl(LAST_FRAGMENT | record.length);
	struct iovec parts[] = { { &mark, sizeof(mark) }, { record.data, record.length } };

	if (writev(fd, parts, 2) != (ssize_t)(sizeof(mark) + record.length))
		err(1, "sending to nfsd");
}

static void receive_exactly(int fd, void *data, size_t length)
{
	if (recv(fd, data, length, MSG_WAITALL) != (ssize_t)length)
		errx(1, "no whole reply from nfsd");
}

static struct bytes receive_record(int fd)
{
	struct bytes record;
	uint32_t mark;

	receive_exactly(fd, &mark, sizeof(mark));
	if (!(ntohl(mark) & LAST_FRAGMENT))
		errx(1, "nfsd sent a fragmented reply");
	record.length = ntohl(mark) & ~LAST_FRAGMENT;
	record.data = allocate(record.length);
	receive_exactly(fd, record.data, record.length);
	return record;
}

void command_forward(void)
{
	static int fd = -1;
	struct bytes call = next_bytes(), reply;

	if (fd < 0)
		fd = connect_to_nfsd();
	send_record(fd, call);
	reply = receive_record(fd);
	fputs("ok", stdout);
	end_line_with(reply.data, reply.length);
	free(call.data);
	free(reply.data);
}
