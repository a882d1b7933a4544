// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl history: both modules' events in words, oldest first.
 */
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "host/records.h"
#include "history.h"
#include "status.h"

static struct phrase wall_clock(double seconds)
{
	int64_t ms = seconds * 1000 + 0.5;
	time_t whole = ms / 1000;
	struct phrase clock = {};

	strftime(clock.text, sizeof(clock.text), "%F %T", localtime(&whole));
	text_append(&clock, ".%03d", (int)(ms % 1000));
	return clock;
}

static const char *operation_words(const char *key)
{
	enum rpcrdma_operation operation = operation_find(key);

	return operation ? rpcrdma_operation_name(operation) : key;
}

struct phrase history_call(struct json_object *event)
{
	struct phrase call = {};

	if (doc_get(event, "procedure"))
		text_append(&call, "%s ", doc_text(event, "procedure"));
	text_append(&call, "call");
	if (doc_get(event, "xid"))
		text_append(&call, ", XID %s", doc_text(event, "xid"));
	return call;
}

struct phrase history_rail(struct json_object *record)
{
	return text_format("rail %s of %s", doc_text_or(record, "rail", "-"),
			   doc_text_or(record, "server", "-"));
}

static struct phrase with_cause(const char *what, struct json_object *event)
{
	struct phrase words = text_format("%s", what);
	const char *cause = doc_text(event, "cause");

	if (!cause)
		return words;
	text_append(&words, ": %s", cause);
	if (doc_get(event, "operation"))
		text_append(&words, " on %s", operation_words(doc_text(event, "operation")));
	if (doc_get(event, "xid"))
		text_append(&words, ", %s", history_call(event).text);
	text_append(&words, " (%s", cause_words(cause));
	if (doc_number(event, "error"))
		text_append(&words, ", error %s", doc_text(event, "error"));
	text_append(&words, ")");
	return words;
}

struct phrase history_words(struct json_object *event)
{
	const char *kind = doc_text_or(event, "event", "event");

	if (text_is(kind, "connected") && doc_number(event, "outage_ms"))
		return text_format("connected after an outage of %.3f s",
				   doc_real(event, "outage_ms") / 1000);
	if (text_is(kind, "closed") && doc_get(event, "cause"))
		return text_format("closed in good order (%s)",
				   cause_words(doc_text(event, "cause")));
	if (text_is(kind, "lost"))
		return with_cause("connection lost", event);
	if (text_is(kind, "failed"))
		return with_cause(records_side(event) == SIDE_CLIENT ? "cannot connect" :
								       "cannot accept", event);
	if (text_is(kind, "poison"))
		return text_format("%s, has broken %s connections", history_call(event).text,
				   doc_text_or(event, "strikes", "several"));
	if (text_is(kind, "refused"))
		return with_cause("the server refused a call", event);
	if (text_is(kind, "gpu_failed"))
		return with_cause("a call failed", event);
	if (text_is(kind, "unmappable"))
		return text_format("%s, cannot be mapped for the device (error %s)",
				   history_call(event).text, doc_text_or(event, "error", "0"));
	if (text_is(kind, "unbound"))
		return text_format("not listening until an RDMA device has this address");
	if (text_is(kind, "listening"))
		return text_format("listening again");
	if (text_is(kind, "insecure"))
		return text_format("served as insecure: a secure export refuses its calls, unless they use Kerberos");
	if (text_is(kind, "unkept"))
		return text_format("cannot keep a reply, so its call would run again if resent (error %s)",
				   doc_text_or(event, "error", "unknown"));
	if (text_is(kind, "moved"))
		return text_format("moved from %s to %s", doc_text_or(event, "previous", "-"),
				   history_rail(event).text);
	if (text_is(kind, "rail_down"))
		return with_cause(text_format("%s is down", history_rail(event).text).text, event);
	if (text_is(kind, "rail_avoided"))
		return with_cause(text_format("%s is avoided", history_rail(event).text).text, event);
	if (text_is(kind, "on_tcp"))
		return text_format("running over TCP in place of RDMA, on %s", history_rail(event).text);
	if (text_is(kind, "rail_up"))
		return text_format("%s is up again", history_rail(event).text);
	return with_cause(kind, event);
}

static void add_message(struct json_object *event)
{
	struct phrase message = history_words(event);
	int64_t calls = doc_number(event, "calls");

	if (calls)
		text_append(&message, "; %lld call%s in flight", (long long)calls,
			    text_plural(calls));
	if (doc_number(event, "count") > 1)
		text_append(&message, "; %s times until %s", doc_text(event, "count"),
			    wall_clock(doc_real(event, "last")).text);
	doc_set_text(event, "message", message.text);
}

static void print_events(struct json_object *doc)
{
	struct json_object *event;

	if (!doc_length(doc, "events"))
		puts("No events.");
	doc_for_each(event, doc_get(doc, "events")) {
		printf("%s  %s  %s", wall_clock(doc_real(event, "time")).text,
		       doc_text(event, "side"), doc_text_or(event, "peer", "-"));
		if (doc_get(event, "device") || status_is_tcp(event))
			printf(" via %s", doc_text_or(event, "device", "TCP"));
		if (doc_get(event, "qp"))
			printf(", QP %s", doc_text(event, "qp"));
		printf(": %s\n", doc_text(event, "message"));
	}
}

/* Returns a negative number unless @text is a length of time, such as "90s" or "2 hours ago". */
static double parse_length(const char *text)
{
	static const struct {
		const char *name;
		int seconds;
	} units[] = { { "seconds", 1 }, { "minutes", 60 }, { "hours", 3600 }, { "days", 86400 } };
	char unit[16], ago[5] = "ago";
	double count;

	text += *text == '-';
	if (!isdigit((unsigned char)*text) || sscanf(text, "%lf %15s %4s", &count, unit, ago) < 2 ||
	    !text_is(ago, "ago"))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strncasecmp(unit, units[i].name, strlen(unit)))
			return count * units[i].seconds;
	return -1;
}

/* In seconds since the epoch. A time of day is the last that has passed. */
static double parse_since(const char *text, time_t now)
{
	static const char *const forms[] = { "%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R", "@%s" };

	if (parse_length(text) >= 0)
		return now - parse_length(text);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct tm parts = *localtime(&now);
		const char *rest;

		parts.tm_hour = 0;
		parts.tm_min = 0;
		parts.tm_sec = 0;
		parts.tm_isdst = -1;
		rest = strptime(text, forms[i], &parts);
		/* A time may be copied from our own output, with its milliseconds. */
		if (!rest || (*rest && (*rest != '.' || rest[1 + strspn(rest + 1, "0123456789")])))
			continue;
		if (strchr("TR", forms[i][1]) && mktime(&parts) > now)
			parts.tm_mday--;
		return mktime(&parts) + strtod(rest, NULL);
	}
	fail(EXIT_USAGE, "--since takes a time such as 10m, 2h, 14:30 or '2025-06-03 14:30:00', not '%s'",
	     text_escape(text).text);
}

/* Each side keeps its own order, which stays right even if the clock was set back. */
static void merge(struct json_object *events, struct json_object *client,
		  struct json_object *server, double since)
{
	size_t clients = 0, servers = 0;

	for (;;) {
		struct json_object *next = json_object_array_get_idx(client, clients);
		struct json_object *rival = json_object_array_get_idx(server, servers);

		if (!next && !rival)
			return;
		if (!next || (rival && doc_real(rival, "time") < doc_real(next, "time"))) {
			next = rival;
			servers++;
		} else {
			clients++;
		}
		if (doc_real(next, doc_get(next, "last") ? "last" : "time") < since)
			continue;
		add_message(next);
		json_object_array_add(events, json_object_get(next));
	}
}

int history_run(const struct options *options)
{
	bool is_client = records_exists(options->root, "proc/net/xprtrdma");
	double now = records_time(options->root, is_client ? SIDE_CLIENT : SIDE_SERVER);
	double since = options->since ? parse_since(options->since, now) : 0;
	struct json_object *doc = doc_new(), *sides = doc_new();
	bool loaded = false;

	for_each_side(side)
		loaded |= records_read(options->root, side, "history",
				       doc_add_list(sides, side_name(side)));
	if (!loaded)
		records_tell_unseen(options->root, doc);
	merge(doc_add_list(doc, "events"), doc_get(sides, "client"), doc_get(sides, "server"), since);
	json_object_put(sides);
	doc_finish(doc, options->json, print_events);
	return loaded ? EXIT_HEALTHY : EXIT_PROBLEM;
}
