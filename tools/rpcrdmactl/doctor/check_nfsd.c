// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of a local nfsd: its listeners, its configuration and its limit.
 */
#include <stdlib.h>

#include "base/program.h"
#include "causes/advice.h"
#include "checks.h"

#define NFS_CONF	"etc/nfs.conf"
/* From so many tenths of the limit on. */
#define NEARLY_FULL	8

/* Returns true if nfsd listens at all. */
static bool read_listeners(struct doctor *doctor)
{
	char *path = records_path(doctor->options->root, "proc/fs/nfsd/portlist"), transport[16];
	FILE *file = fopen(path, "re");
	unsigned int port, count = 0;
	bool running = false;

	while (file && fscanf(file, "%15s %u", transport, &port) == 2) {
		running = true;
		if (text_is(transport, "rdma") && count < DOCTOR_MAX_LISTENERS)
			doctor->listeners[count++] = port;
	}
	if (file)
		fclose(file);
	free(path);
	return running;
}

/* nfs-utils' own reader knows the file's includes. The setting may also be a port. */
static bool is_left_out_of_conf(const char *root)
{
	static const char *const ways_of_no[] = { "", "n", "no", "f", "false", "off", "0" };
	char *path = records_path(root, NFS_CONF);
	struct phrase value = program_ask((const char *[]){ "nfsconf", "--file", path, "--get", "nfsd",
							    "rdma", NULL });
	bool is_no = false;

	free(path);
	for (size_t i = 0; i < ARRAY_SIZE(ways_of_no); i++)
		is_no |= !strcasecmp(value.text, ways_of_no[i]);
	return is_no && records_exists(root, NFS_CONF);
}

static void report_no_listener(struct doctor *doctor, bool running, unsigned int port)
{
	const char *root = doctor->options->root;
	bool is_loaded = doctor->loaded[SIDE_SERVER] || records_is_loaded(root, SIDE_SERVER);
	struct phrase summary = text_format("svcrdma is %s nfsd %s.",
					    is_loaded ? "loaded, but" : "not loaded, and",
					    running ? "does not listen for RDMA" : "is not running");

	if (is_left_out_of_conf(root))
		text_append(&summary, " /" NFS_CONF " lacks rdma=y.");
	doctor_report(doctor, FINDING, "no-listener", summary,
		      text_format("Put rdma=y and rdma-port=%u under [nfsd] in /" NFS_CONF ", and run 'systemctl restart nfs-server'. Or for now, with nfsd running: echo 'rdma %u' > /proc/fs/nfsd/portlist",
				  port, port));
}

/* A client may well have both modules loaded, or serve something over TCP. */
static bool is_meant_to_listen(const struct doctor *doctor, bool running)
{
	if (doctor->options->operand)
		return false;
	if (doctor->options->port)
		return true;
	if (doctor->loaded[SIDE_SERVER])
		return running || !doctor->loaded[SIDE_CLIENT];
	return running && !doctor->loaded[SIDE_CLIENT] && doctor->ports.count;
}

/* nfsd's own list still has a listener that has no device, or no thread to serve it. */
static void check_listener_states(struct doctor *doctor)
{
	struct json_object *listeners = doc_new_list(), *listener;

	records_read(doctor->options->root, SIDE_SERVER, "listeners", listeners);
	doc_for_each(listener, listeners) {
		if (text_is(doc_text(listener, "threads"), "0")) {
			doctor_report(doctor, FINDING, "no-listener",
				      text_format("nfsd has an RDMA listener, but no threads."),
				      text_format("Run 'systemctl restart nfs-server', or 'rpc.nfsd 8'."));
			break;
		}
		if (!text_is(doc_text(listener, "state"), "listening"))
			doctor_report(doctor, FINDING, "no-listener",
				      text_format("nfsd does not listen on port %s, because no RDMA device has %s.",
						  doc_text_or(listener, "port", "-"),
						  doc_text_or(listener, "address", "its address")),
				      text_format("Restore the device or its address. nfsd then listens again by itself."));
	}
	json_object_put(listeners);
}

void check_listeners(struct doctor *doctor)
{
	const struct options *options = doctor->options;
	unsigned int wanted = options->port ?: DEFAULT_PORT, *port = doctor->listeners;
	bool running = read_listeners(doctor);

	if (!is_meant_to_listen(doctor, running))
		return;
	check_listener_states(doctor);
	while (*port && *port != wanted)
		port++;
	if (!doctor->listeners[0])
		report_no_listener(doctor, running, wanted);
	else if (!*port)
		doctor_report(doctor, options->port ? FINDING : NOTE, "wrong-port",
			      text_format("nfsd listens for RDMA on port %u, not on %u.",
					  doctor->listeners[0], wanted),
			      text_format("Mount with port=%u, or: echo 'rdma %u' > /proc/fs/nfsd/portlist",
					  doctor->listeners[0], wanted));
	if (doctor->listeners[0] && is_left_out_of_conf(options->root))
		doctor_report(doctor, NOTE, "nfs-conf",
			      text_format("/" NFS_CONF " lacks rdma=y, so nfsd will not listen for RDMA after its next start."),
			      text_format("Put rdma=y and rdma-port=%u under [nfsd] there, unless something else adds the listener.",
					  doctor->listeners[0]));
}

void check_connection_limit(struct doctor *doctor)
{
	struct json_object *listeners = doc_new_list(), *listener;

	records_read(doctor->options->root, SIDE_SERVER, "listeners", listeners);
	doc_for_each(listener, listeners) {
		double limit = doc_real(listener, "connection_limit");

		if (!limit || 10 * doc_real(listener, "connections") < NEARLY_FULL * limit)
			continue;
		doctor_report(doctor, FINDING, "connection-limit",
			      text_format("nfsd has %s connections, and beyond its max_connections of %.0f it closes the oldest for each new one.",
					  doc_text_or(listener, "connections", "0"), limit),
			      advice_for(cause_reason_name(RPCRDMA_CAUSE_EVICTED), RPCRDMA_OP_NONE,
					 SIDE_SERVER).next_step);
		break;
	}
	json_object_put(listeners);
}
