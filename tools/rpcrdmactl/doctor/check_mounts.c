// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks that mounts are what they were asked to be, and of one that has failed.
 */
#include <stdlib.h>

#include "host/mounts.h"
#include "checks.h"

#define LAST_MOUNT_S 600

static struct json_object *find_mount(struct json_object *mounts, const char *point)
{
	struct json_object *mount, *last = NULL;

	doc_for_each(mount, mounts)
		if (text_is(doc_text(mount, "point"), point))
			last = mount;
	return last;
}

static void check_protocol(struct doctor *doctor, struct json_object *mount, struct json_object *asked)
{
	if (!mount_is_rdma(asked) && !text_is(mount_option(mount, "port"), text_format("%u", DEFAULT_PORT).text))
		return;
	doctor_report(doctor, FINDING, "mounted-on-tcp",
		      text_format("%s was meant for RDMA, but is mounted with proto=%s.",
				  doc_text(mount, "point"), mount_option(mount, "proto") ?: "tcp"),
		      text_format("NFSv4 mounts of one server share the transport of the first, by any of its addresses. Unmount them all, and mount again with 'rdma,port=%u'.",
				  DEFAULT_PORT));
}

static void check_nconnect(struct doctor *doctor, struct json_object *mount, struct json_object *asked)
{
	int wanted = atoi(mount_option(asked, "nconnect") ?: mount_option(mount, "nconnect") ?: "1");
	struct json_object *row;
	int transports = 0;

	doc_for_each(row, doctor->status)
		transports += mount_uses(mount, row);
	if (!transports || transports >= wanted)
		return;
	doctor_report(doctor, FINDING, "nconnect-ignored",
		      text_format("%s was to have nconnect=%d, but has %d connection%s.",
				  doc_text(mount, "point"), wanted, transports, text_plural(transports)),
		      text_format("The first mount of a server decides for all, so unmount them all first. Older kernels, such as EL 8's, EL 9.4's and Ubuntu 24.04's, ignore the option for NFSv4 over RDMA: there, set the xprtrdma parameter connections in its place."));
}

void check_mounts(struct doctor *doctor)
{
	const char *root = doctor->options->root;
	struct json_object *mounts = mounts_read(root, MOUNTS_ACTUAL), *mount;
	struct json_object *typed = mounts_read(root, MOUNTS_UTAB);
	struct json_object *listed = mounts_read(root, MOUNTS_FSTAB);

	doc_for_each(mount, mounts) {
		const char *point = doc_text(mount, "point");
		struct json_object *asked = find_mount(typed, point), *line = find_mount(listed, point);

		/* A mount that was made by hand where fstab asks for RDMA is as much a surprise. */
		if (!mount_is_rdma(mount))
			check_protocol(doctor, mount, mount_is_rdma(line) ? line : asked);
		else
			check_nconnect(doctor, mount, asked ?: line);
	}
	json_object_put(mounts);
	json_object_put(typed);
	json_object_put(listed);
}

static bool is_of_target(const struct doctor *doctor, struct json_object *event)
{
	for (unsigned int i = 0; i < doctor->target.count; i++)
		if (text_is(records_host(event).text, address_host(&doctor->target.addresses[i]).text))
			return records_side(event) == SIDE_CLIENT;
	return false;
}

static bool has_transport(const struct doctor *doctor, struct json_object *event)
{
	struct json_object *row;

	doc_for_each(row, doctor->status)
		if (text_is(doc_text(row, "xprt"), doc_text(event, "xprt")))
			return true;
	return false;
}

/* The server answers us, so it has healed, unless the mount had asked for another port. */
void check_last_mount(struct doctor *doctor)
{
	const char *tested = doc_text(doctor->doc, "server"), *port;
	struct json_object *event, *last = NULL;

	doc_for_each(event, doctor->history)
		if (is_of_target(doctor, event) &&
		    (text_is(doc_text(event, "event"), "connected") ||
		     (text_is(doc_text(event, "event"), "failed") && !doc_number(event, "rail"))))
			last = event;
	port = strrchr(doc_text_or(last, "peer", ""), ':');
	if (!doctor->rdma_answers || !port || !text_is(doc_text(last, "event"), "failed") ||
	    text_is(port, strrchr(tested, ':')) ||
	    doc_real(last, doc_get(last, "last") ? "last" : "time") <
		    records_time("", SIDE_CLIENT) - LAST_MOUNT_S)
		return;
	doctor_report(doctor, FINDING, "wrong-port",
		      text_format("The last mount %s port %s: %s. The server answers at %s.",
				  has_transport(doctor, last) ? "keeps trying" : "failed on", port + 1,
				  cause_words(doc_text_or(last, "cause", "NO_LISTENER")), tested),
		      text_format("Mount with port=%s.", strrchr(tested, ':') + 1));
}
