/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A reader gets the text after the marker that announced the message: printable
 * ASCII with single spaces. It may run on into whatever followed the message.
 */
#ifndef RPCRDMACTL_READERS_H
#define RPCRDMACTL_READERS_H

#include "devices.h"
#include "event.h"

/* What the lines before an mlx5 hex dump have said of it. */
enum dump_kind { DUMP_UNANNOUNCED, DUMP_OF_RDMA, DUMP_OF_ETHERNET };

/* What earlier messages have said that a later one depends on. Starts out as zeroes. */
struct context {
	enum dump_kind dump;
	struct {
		u32 conn, xprt;
	} transports[256];	/* of the latest connections in a trace */
	struct devices devices;
};

struct message {
	const char *text;
	const char *marker;
	const char *before;	/* what leads up to the marker */
	enum side side;
	struct context *context;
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
/* Returns false if the text does not say why a module cannot be loaded. */
bool read_load_failure(const struct message *message, struct event *event);
void read_modprobe_line(const struct message *message, struct event *event);
void read_nfsd_line(const struct message *message, struct event *event);
void read_device_line(const struct message *message, struct event *event);
void read_iommu_line(const struct message *message, struct event *event);
void read_report_heading(const struct message *message, struct event *event);
void read_frame(const struct message *message, struct event *event);

#endif
