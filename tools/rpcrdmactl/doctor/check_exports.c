// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's check of a head node's secure exports, and of the clients that they admit.
 */
#include <stdlib.h>

#include "host/exports.h"
#include "checks.h"

#define TRUST_CLIENTS	"sys/module/svcrdma/parameters/trust_clients"
#define LIST_WIDTH	150

enum trust { TRUST_UNCHECKED, TRUST_PROVEN, TRUST_ALL };

/* A server that lacks the parameter asks for no proof. */
static enum trust read_trust(const char *root)
{
	char *path = records_path(root, TRUST_CLIENTS);
	FILE *file = fopen(path, "re");
	enum trust trust = TRUST_UNCHECKED;

	if (file) {
		trust = fgetc(file) == 'Y' ? TRUST_ALL : TRUST_PROVEN;
		fclose(file);
	}
	free(path);
	return trust;
}

/* The first few names in @set, and how many more there are. */
static struct phrase list_of(struct json_object *set)
{
	int left = json_object_object_length(set);
	const struct lh_entry *member;
	struct phrase list = {};

	doc_for_each_member(member, set) {
		if (*list.text && strlen(list.text) + strlen(member_key(member)) > LIST_WIDTH)
			break;
		text_append(&list, "%s%.*s", *list.text ? ", " : "", LIST_WIDTH, member_key(member));
		left--;
	}
	if (left)
		text_append(&list, " and %d more", left);
	return list;
}

/* The addresses of the open connections whose "secure" is @kind. Others may await their proof. */
static struct json_object *clients_that_are(const struct doctor *doctor, const char *kind)
{
	struct json_object *clients = doc_new(), *row;

	doc_for_each(row, doctor->status) {
		struct phrase peer = text_format("%s", doc_text_or(row, "peer", "-"));
		char *port = strrchr(peer.text, ':');

		if (port)
			*port = '\0';
		if (text_is(doc_text(row, "secure"), kind) && text_is(doc_text(row, "state"), "OPEN"))
			doc_set_flag(clients, peer.text, true);
	}
	return clients;
}

static void report_change(struct doctor *doctor, struct json_object *exports)
{
	doctor_report(doctor, NOTE, "secure-exports",
		      text_format("Once this release's svcrdma serves, secure exports will refuse RDMA clients that run the in-tree module or xprtrdma 0.1.0, unless they use Kerberos. These are secure: %s.",
				  list_of(exports).text),
		      text_format("Before switching, put 'options svcrdma trust_clients=1' in /etc/modprobe.d/, and remove it when every client runs this release's xprtrdma. Or export with 'insecure'. See \"Switching over\" in install.md."));
}

static void check_insecure(struct doctor *doctor, struct json_object *exports)
{
	struct json_object *clients = clients_that_are(doctor, "no");

	if (json_object_object_length(clients))
		doctor_report(doctor, FINDING, "insecure-clients",
			      text_format("These clients are served as insecure: %s. Unless they use Kerberos, these secure exports refuse them: %s.",
					  list_of(clients).text, list_of(exports).text),
			      text_format("Run this release's xprtrdma on them, export to them with 'insecure', or use Kerberos (sec=krb5). To trust every client while a cluster switches over: echo Y > /"
					  TRUST_CLIENTS));
	json_object_put(clients);
}

static void report_trust(struct doctor *doctor)
{
	struct json_object *trusted = clients_that_are(doctor, "trusted");
	struct json_object *proven = clients_that_are(doctor, "proven");
	struct phrase summary = text_format("trust_clients is on, so any user of a client can act as any other on the secure exports. ");
	struct phrase remedy = text_format("An idle NFSv3 mount has no connection, so make sure that no such node runs another client. Then");

	if (json_object_object_length(trusted)) {
		text_append(&summary, "These clients are not proven, and still need it: %s.",
			    list_of(trusted).text);
		remedy = text_format("Switch them to this release's xprtrdma, unless they use Kerberos or an insecure export. Then");
	} else if (json_object_object_length(proven)) {
		text_append(&summary, "Every connection is proven, so it can be turned off.");
	} else {
		text_append(&summary, "No connection shows whether it is still needed.");
	}
	text_append(&remedy, " remove the option from /etc/modprobe.d/, and run: echo N > /"
		    TRUST_CLIENTS);
	doctor_report(doctor, NOTE, "trust-clients", summary, remedy);
	json_object_put(trusted);
	json_object_put(proven);
}

void check_exports(struct doctor *doctor)
{
	enum trust trust = read_trust(doctor->options->root);
	struct json_object *exports = doc_new();
	int error = exports_read_secure(doctor->options->root, exports);

	if (error) {
		doctor_report(doctor, NOTE, "exports-unread",
			      text_format("The exports cannot be checked: /" EXPORTS_TABLE ": %s.",
					  strerror(error)),
			      text_format("Run the doctor as root, or mend that file."));
	} else if (json_object_object_length(exports)) {
		if (trust == TRUST_UNCHECKED)
			report_change(doctor, exports);
		else if (trust == TRUST_ALL)
			report_trust(doctor);
		else
			check_insecure(doctor, exports);
	}
	json_object_put(exports);
}
