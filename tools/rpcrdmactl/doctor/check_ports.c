// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of this machine's RDMA ports.
 */
#include "net/route.h"
#include "checks.h"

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

/* The connection manager finds a peer by its IP address, which on InfiniBand takes IPoIB. */
static bool check_ipoib(struct doctor *doctor, enum gravity gravity)
{
	const struct port *bare = NULL;

	for_each_port(port, &doctor->ports) {
		if (!port->active || !text_is(port_attribute(port, "link_layer").text, "InfiniBand"))
			continue;
		if (*port->interface)
			return false;
		bare = bare ?: port;
	}
	if (!bare)
		return false;
	doctor_report(doctor, gravity, "no-ipoib",
		      text_format("%s is InfiniBand, and has no IPoIB interface, so NFS cannot use it.",
				  port_name(bare).text),
		      text_format("Run 'modprobe ib_ipoib', and give its interface an address on the server's network."));
	return gravity == FINDING;
}

/* Is RDMA seen to work here, by whichever port? */
static bool is_working(const struct doctor *doctor)
{
	struct json_object *row;

	doc_for_each(row, doctor->status)
		if (doc_get(row, "device") && doc_get(row, "credits"))
			return true;
	return doctor->rdma_answers;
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
	found |= check_ipoib(doctor, is_working(doctor) ? NOTE : FINDING);
	/* With a server, the attempt to reach it says more. */
	if (!active || addressed || doctor->options->operand)
		return found;
	doctor_report(doctor, FINDING, "wrong-interface",
		      text_format("No active RDMA port has an IP address; %s has none.",
				  port_name(active).text),
		      text_format("Give its interface an address, or put the RDMA device on the interface that has one."));
	return true;
}
