// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl drain, undrain and drop: maintenance from the server.
 */
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/table.h"
#include "drain.h"
#include "host/ports.h"
#include "host/records.h"
#include "net/target.h"

#define PATIENCE_S	30
#define LOOKUP_MS	10000
#define POLL_US		200000

static struct json_object *read_records(const char *file)
{
	struct json_object *records = doc_new_list();

	if (records_read("", SIDE_SERVER, file, records))
		return records;
	fail(EXIT_PROBLEM, "%s", records_in_tree_loaded("") ?
	     "the in-tree rpcrdma module is loaded, and takes no such command" :
	     "svcrdma is not loaded, or this is not the initial network namespace");
}

/* Returns false if there is no such drain or connection. */
static bool command(struct phrase line)
{
	if (records_command(SIDE_SERVER, "control", line.text))
		return true;
	if (errno == EACCES || errno == EPERM)
		fail(EXIT_PROBLEM, "only an administrator may do that");
	if (errno != ENOENT)
		fail_errno(EXIT_PROBLEM, "svcrdma refused '%s'", line.text);
	return false;
}

static bool is_on(struct json_object *record, struct json_object *port)
{
	return text_is(doc_text(record, "device"), doc_text(port, "device")) &&
	       doc_number(record, "port") == doc_number(port, "port");
}

static void add_if_named(struct json_object *named, const char *word, const char *device,
			 unsigned int number)
{
	struct json_object *port, *other;

	if (word && !text_is(word, device) && !text_is(word, text_format("%s/%u", device, number).text))
		return;
	port = doc_new();
	doc_set_text(port, "device", device);
	doc_set_number(port, "port", number);
	doc_for_each(other, named) {
		if (is_on(other, port)) {
			json_object_put(port);
			return;
		}
	}
	json_object_array_add(named, port);
}

static void add_port_of_address(struct json_object *named, const char *word)
{
	struct target target = {};
	struct rdma_cm_id *id;

	text_copy(target.host, word);
	if (target_resolve(&target, deadline_in(LOOKUP_MS)) ||
	    rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP))
		return;
	if (!rdma_bind_addr(id, &target.addresses->any) && id->verbs)
		add_if_named(named, NULL, text_escape(ibv_get_device_name(id->verbs->device)).text,
			     id->port_num);
	rdma_destroy_id(id);
}

/* A drained device may be away. Without a number, it stands for all its ports. */
static struct json_object *find_ports(const char *word)
{
	struct json_object *drains = read_records("control"), *drain, *named = doc_new_list();
	struct ports ports = ports_read("");

	for_each_port(port, &ports)
		add_if_named(named, word, port->device, port->number);
	doc_for_each(drain, drains)
		add_if_named(named, word, doc_text_or(drain, "device", ""), doc_number(drain, "port"));
	if (!json_object_array_length(named))
		add_port_of_address(named, word);
	if (!json_object_array_length(named))
		fail(EXIT_USAGE, "'%s' is neither an RDMA port of this machine nor the address of one; see 'rdma link'",
		     text_escape(word).text);
	ports_free(&ports);
	json_object_put(drains);
	return named;
}

static bool command_each(const char *verb, struct json_object *ports)
{
	struct json_object *port;
	bool found = false;

	doc_for_each(port, ports)
		found |= command(text_format("%s %s %s", verb, doc_text(port, "device"),
					     doc_text(port, "port")));
	return found;
}

static struct json_object *find_connections_on(struct json_object *ports)
{
	struct json_object *all = read_records("status"), *left = doc_new_list(), *connection, *port;

	doc_for_each(connection, all)
		doc_for_each(port, ports)
			if (is_on(connection, port))
				json_object_array_add(left, json_object_get(connection));
	json_object_put(all);
	return left;
}

static void print_outcome(struct json_object *doc)
{
	static const struct column columns[] = {
		{ "PEER", "peer", NULL },
		{ "DEVICE", "device", NULL },
		{ "CALLS", "calls", NULL },
		{ "SECURE", "secure", NULL },
	};

	puts(doc_text(doc, "message"));
	if (doc_get(doc, "connections") && doc_length(doc, "connections"))
		table_print(columns, ARRAY_SIZE(columns), doc_get(doc, "connections"));
}

/* Takes over @ports and @left, which may be NULL. */
static int finish(const struct options *options, struct json_object *ports, struct json_object *left,
		  bool healthy, struct phrase message)
{
	struct json_object *doc = doc_new();

	doc_set_text(doc, "message", message.text);
	if (ports)
		json_object_object_add(doc, "ports", ports);
	if (left)
		json_object_object_add(doc, "connections", left);
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, print_outcome);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}

int drain_run(const struct options *options)
{
	int64_t deadline = deadline_in((options->timeout_s ?: PATIENCE_S) * 1000);
	struct json_object *ports = find_ports(options->operand), *left;
	struct phrase message = text_format("%s is drained", text_escape(options->operand).text);
	size_t count;

	command_each("drain", ports);
	for (;;) {
		left = find_connections_on(ports);
		count = json_object_array_length(left);
		if (!count || !deadline_left_ms(deadline))
			break;
		json_object_put(left);
		usleep(POLL_US);
	}
	if (count)
		text_append(&message, ", but these connections are still on it. Their clients have no other rail that works, wait for replies, or do not run a current xprtrdma.");
	else
		text_append(&message, ", and has no connection left.");
	return finish(options, ports, left, !count, message);
}

int undrain_run(const struct options *options)
{
	struct json_object *ports = find_ports(options->operand);
	bool was_drained = command_each("undrain", ports);

	return finish(options, ports, NULL, true,
		      text_format("%s %s.", text_escape(options->operand).text,
				  was_drained ? "is open to clients again" : "was not drained"));
}

int drop_run(const struct options *options)
{
	struct target client;
	const char *unresolved;
	bool found = false;

	target_parse(&client, options);
	json_object_put(read_records("control"));
	unresolved = target_resolve(&client, deadline_in(LOOKUP_MS));
	if (unresolved)
		fail(EXIT_USAGE, "'%s' has no address: %s", text_escape(client.host).text, unresolved);
	for (unsigned int i = 0; i < client.count; i++)
		found |= command(text_format("drop %s", address_host(&client.addresses[i]).text));
	return finish(options, NULL, NULL, found,
		      text_format(found ? "The connections of %s are ended. It is free to connect again." :
					  "%s has no connection; see 'rpcrdmactl status'.",
				  text_escape(client.host).text));
}
