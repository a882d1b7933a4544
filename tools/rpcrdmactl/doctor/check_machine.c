// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of this machine's set-up: modules, listeners and ports.
 */
#include <stdlib.h>

#include "net/route.h"
#include "checks.h"

void check_modules(struct doctor *doctor)
{
	bool unseen = !doctor->loaded[SIDE_CLIENT] && !doctor->loaded[SIDE_SERVER];

	if (records_in_tree_loaded(doctor->options->root))
		doctor_report(doctor, FINDING, "in-tree-module",
			      text_format("The in-tree rpcrdma module is loaded in place of xprtrdma and svcrdma."),
			      text_format("Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', and load xprtrdma or svcrdma before mounting or starting nfsd again."));
	else if (unseen && records_ours_loaded(doctor->options->root))
		doctor_report(doctor, NOTE, "other-namespace",
			      text_format("The modules' connections and history cannot be checked from this network namespace."),
			      text_format("Run the doctor in the initial one too, as with 'nsenter -t 1 -n' on the host."));
	else if (unseen)
		doctor_report(doctor, NOTE, "not-loaded",
			      text_format("Neither xprtrdma nor svcrdma is loaded."),
			      text_format("Load xprtrdma before mounting, and svcrdma before starting nfsd."));
}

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

void check_listeners(struct doctor *doctor)
{
	const struct options *options = doctor->options;
	unsigned int wanted = options->port ?: DEFAULT_PORT, *port = doctor->listeners;
	bool running = read_listeners(doctor);

	/* A client may well have both modules loaded. */
	if (options->operand || !doctor->loaded[SIDE_SERVER] ||
	    (!running && doctor->loaded[SIDE_CLIENT]))
		return;
	while (*port && *port != wanted)
		port++;
	if (!doctor->listeners[0])
		doctor_report(doctor, FINDING, "no-listener",
			      text_format("svcrdma is loaded, but nfsd %s.",
					  running ? "does not listen for RDMA" : "is not running"),
			      text_format("With nfsd running: echo 'rdma %u' > /proc/fs/nfsd/portlist",
					  wanted));
	else if (!*port)
		doctor_report(doctor, options->port ? FINDING : NOTE, "wrong-port",
			      text_format("nfsd listens for RDMA on port %u, not on %u.",
					  doctor->listeners[0], wanted),
			      text_format("Mount with port=%u, or: echo 'rdma %u' > /proc/fs/nfsd/portlist",
					  doctor->listeners[0], wanted));
}

static bool is_needed(const struct doctor *doctor, const struct port *port)
{
	const union address *server = doctor->unreached;
	struct json_object *row;

	doc_for_each(row, doctor->status)
		if (text_is(doc_text(row, "device"), port->device) &&
		    doc_number(row, "port") == port->number)
			return true;
	return server && *port->interface &&
	       (route_shares_subnet(port->interface, server) ||
		text_is(route_interface(server, &doctor->target.from).text, port->interface));
}

static void report_down(struct doctor *doctor, const struct port *port, enum gravity gravity)
{
	struct phrase remedy = text_format("Check its cable and its switch port");

	if (text_is(port->state, "INIT"))
		remedy = text_format("Its link is up. Start a subnet manager, such as opensm");
	else if (*port->interface)
		remedy = text_format("Run 'ip link set %s up', and check its cable and its switch port",
				     port->interface);
	text_append(&remedy, gravity == NOTE ? ", unless it is meant to be unused." : ".");
	doctor_report(doctor, gravity, "port-down",
		      text_format("%s is in state %s.", port_name(port).text, port->state), remedy);
}

bool check_ports(struct doctor *doctor)
{
	const struct port *active = NULL;
	bool addressed = false, found = false;

	if (!doctor->ports.count) {
		doctor_report(doctor, FINDING, "no-device",
			      text_format("This machine has no RDMA device."),
			      text_format("Load the adapter's RDMA driver, such as mlx5_ib, irdma or bnxt_re. For Soft-RoCE: rdma link add rxe0 type rxe netdev INTERFACE"));
		return true;
	}
	for_each_port(port, &doctor->ports) {
		active = port->active ? port : active;
		addressed |= port->active && !port->lacks_address;
	}
	for_each_port(port, &doctor->ports) {
		bool matters = !port->active && (!active || is_needed(doctor, port));

		if (!port->active)
			report_down(doctor, port, matters ? FINDING : NOTE);
		found |= matters;
	}
	/* With a server, the attempt to reach it says more. */
	if (!active || addressed || doctor->options->operand)
		return found;
	doctor_report(doctor, FINDING, "wrong-interface",
		      text_format("No active RDMA port has an IP address; %s has none.",
				  port_name(active).text),
		      text_format("Give its interface an address, or put the RDMA device on the interface that has one."));
	return true;
}
