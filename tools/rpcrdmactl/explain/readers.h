/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A reader gets the text after the marker that announced the message: printable
 * ASCII with single spaces. It may run on into whatever followed the message.
 */
#ifndef RPCRDMACTL_READERS_H
#define RPCRDMACTL_READERS_H

#include "event.h"

/* What the lines before an mlx5 hex dump have said of it. */
enum dump_kind { DUMP_UNANNOUNCED, DUMP_OF_RDMA, DUMP_OF_ETHERNET };

struct message {
	const char *text;
	enum side side;
	enum dump_kind *dump;
};

void read_log_line(const struct message *message, struct event *event);
void read_old_line(const struct message *message, struct event *event);
void read_nfs_line(const struct message *message, struct event *event);
void read_transport_event(const struct message *message, struct event *event);
void read_accept_event(const struct message *message, struct event *event);
void read_cm_event(const struct message *message, struct event *event);
void read_cqe_status(const struct message *message, struct event *event);
void read_cqe_heading(const struct message *message, struct event *event);
void read_ethernet_heading(const struct message *message, struct event *event);
void read_cqe_row(const struct message *message, struct event *event);

#endif
