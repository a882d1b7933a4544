// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of rails: their health, mounts that run on TCP or could, and drains.
 */
#include "base/deadline.h"
#include "causes/advice.h"
#include "net/tcp.h"
#include "rails/rails.h"
#include "checks.h"

#define NAME_MS		1000
#define TCP_MS		1000
/* A reconnect that goes well takes less. */
#define OUTAGE_MS	2000

static struct phrase test_command(struct json_object *rail)
{
	struct phrase command = text_format("'rpcrdmactl doctor %s", doc_text_or(rail, "address", "-"));

	if (doc_get(rail, "from"))
		text_append(&command, " --from %s", doc_text(rail, "from"));
	text_append(&command, "'");
	return command;
}

static void check_rail(struct doctor *doctor, struct json_object *rail)
{
	if (rail_is_down(rail))
		doctor_report(doctor, FINDING, "rail-down", rail_trouble(rail),
			      spec_is_tcp(rail) ?
			      text_format("Its cause is in 'rpcrdmactl history'. The server must listen on TCP port %s, with no firewall in the way.",
					  doc_text(rail, "tcp_port")) :
			      text_format("Its cause is in 'rpcrdmactl history'. Test it with %s.",
					  test_command(rail).text));
	if (rail_is(rail, "wrong"))
		doctor_report(doctor, FINDING, "rail-wrong", rail_trouble(rail),
			      advice_for(doc_text_or(rail, "cause", "WRONG_SERVER"), RPCRDMA_OP_NONE,
					 SIDE_CLIENT).next_step);
	if (rail_is(rail, "slow"))
		doctor_report(doctor, FINDING, "rail-slow", rail_trouble(rail),
			      text_format("Connections avoid it. Look for congestion, errors and a low link rate along it, and run %s.",
					  test_command(rail).text));
	if (rail_is(rail, "drained"))
		doctor_report(doctor, NOTE, "drained", rail_trouble(rail),
			      text_format("'rpcrdmactl undrain' on the server ends that."));
	if (spec_is_tcp(rail) && doc_number(rail, "connections"))
		doctor_report(doctor, FINDING, "on-tcp",
			      text_format("%s connection%s to %s run%s over TCP in place of RDMA.",
					  doc_text(rail, "connections"),
					  text_plural(doc_number(rail, "connections")),
					  doc_text_or(rail, "server", "-"),
					  doc_number(rail, "connections") == 1 ? "s" : ""),
			      doc_number(rail, "pinned") ?
			      text_format("They are pinned there. 'rpcrdmactl reconnect %s' frees them.",
					  doc_text_or(rail, "server", "-")) :
			      text_format("They return by themselves once an RDMA rail has healed. 'rpcrdmactl history' says what failed."));
}

void check_rails(struct doctor *doctor)
{
	struct json_object *rails = rails_read_declared(doctor->options->root), *record;
	struct json_object *drains = doc_new_list();

	doc_for_each(record, rails)
		check_rail(doctor, record);
	records_read(doctor->options->root, SIDE_SERVER, "control", drains);
	doc_for_each(record, drains)
		doctor_report(doctor, NOTE, "drained",
			      text_format("%s port %s is drained, so our clients avoid it.",
					  doc_text_or(record, "device", "-"),
					  doc_text_or(record, "port", "-")),
			      text_format("'rpcrdmactl undrain %s/%s' ends that.",
					  doc_text_or(record, "device", "-"),
					  doc_text_or(record, "port", "-")));
	json_object_put(rails);
	json_object_put(drains);
}

static bool has_tcp_rail(struct json_object *rails, const char *server)
{
	struct json_object *rail;

	doc_for_each(rail, rails)
		if (spec_is_tcp(rail) && text_is(doc_text(rail, "server"), server))
			return true;
	return false;
}

/* @tried has a member for each server that has had its turn. */
static void suggest_tcp(struct doctor *doctor, struct json_object *rails, struct json_object *tried,
			struct target target)
{
	struct phrase server;

	if (!target.count && target_resolve(&target, deadline_within(doctor->deadline, NAME_MS)))
		return;
	server = address_host(target.addresses);
	if (doc_get(tried, server.text) || has_tcp_rail(rails, server.text))
		return;
	doc_set_flag(tried, server.text, true);
	if (tcp_accepts(target.addresses[0], NFS_TCP_PORT, &target.from,
			deadline_left_ms(deadline_within(doctor->deadline, TCP_MS))))
		doctor_report(doctor, NOTE, "tcp-answers",
			      text_format("%s cannot be reached over RDMA, but answers over TCP.",
					  server.text),
			      text_format("'rpcrdmactl rail add %s %s --tcp' lets its mounts run there until RDMA is back, even one that hangs.",
					  server.text, server.text));
}

void check_tcp(struct doctor *doctor)
{
	struct json_object *rails, *tried, *row;

	if (*doctor->options->root)
		return;
	rails = rails_read_declared("");
	tried = doc_new();
	if (doctor->options->operand && !doctor->rdma_answers)
		suggest_tcp(doctor, rails, tried, doctor->target);
	doc_for_each(row, doctor->status) {
		/* Between attempts a row has only the mount's own address, as its peer. */
		const char *server = doc_text_or(row, "server", doc_text(row, "peer"));
		struct target target;

		if (doc_number(row, "outage_ms") < OUTAGE_MS || !server)
			continue;
		target_parse(&target, &(struct options){ .operand = server });
		suggest_tcp(doctor, rails, tried, target);
	}
	json_object_put(rails);
	json_object_put(tried);
}
