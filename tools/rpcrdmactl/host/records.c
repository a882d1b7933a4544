// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "records.h"

static const char *const texts[] = {
	"peer", "device", "state", "cause", "last_cause", "event", "operation", "xid", "procedure",
	"server", "previous", "address", "from", "health", "bound_to", "secure", "protocol", "proof",
	"total", "wait", "round_trip", "path", "pull", "queue", "service", "send", NULL
};

static const char *const numbers[] = {
	"xprt", "conn", "port", "qp", "state_ms", "credits", "inline_send", "inline_receive", "mtu",
	"calls", "oldest_ms", "served", "reconnects", "outage_ms", "error", "strikes", "count",
	"connected", "lost", "failed", "moves", "rail", "health_ms", "tried_ms", "falls", "pinned",
	"connections", "moving", "stayed", "unsafe_resend", "bound_calls", "probes_refused",
	"probes", "rdma_calls", "tcp_port", "backup", "automatic", "round_trip_ms", "age_ms", "version",
	"last_path_us", "threads", "connection_limit", "bytes_sent", "bytes_received", "total_us",
	"wait_us", "round_trip_us", "path_us", "pull_us", "queue_us", "service_us", "send_us", NULL
};

static const char *const times[] = { "time", "last", NULL };

char *records_path(const char *root, const char *relative)
{
	char *path;

	return checked(asprintf(&path, "%s/%s", root, relative) < 0 ? NULL : path);
}

const char *records_module(enum side side)
{
	return side == SIDE_CLIENT ? "xprtrdma" : "svcrdma";
}

enum side records_side(struct json_object *record)
{
	return text_is(doc_text(record, "side"), "client") ? SIDE_CLIENT : SIDE_SERVER;
}

static char *module_path(const char *root, enum side side, const char *file)
{
	return records_path(root, text_format("proc/net/%s/%s", records_module(side), file).text);
}

static bool is_among(const char *key, const char *const *keys)
{
	while (*keys && !text_is(key, *keys))
		keys++;
	return *keys;
}

/* Returns false if the value is not of the field's type. */
static bool take_field(struct json_object *record, const char *key, char *value)
{
	char *end = value;

	errno = 0;
	if (is_among(key, numbers)) {
		doc_set_number(record, key, strtoll(value, &end, 10));
	} else if (is_among(key, times)) {
		double seconds = strtod(value, &end);

		if (!(seconds >= 0 && seconds < 1e11))
			return false;
		doc_set_thousandths(record, key, seconds * 1000 + 0.5);
	} else {
		if (is_among(key, texts))
			doc_set_text(record, key, text_escape(text_unescape(value)).text);
		return true;
	}
	return end != value && !*end && !errno;
}

static void take_line(struct json_object *list, enum side side, char *line, const char *path,
		      unsigned int number)
{
	struct json_object *record = NULL;
	char *field, *rest;

	for (; (field = strtok_r(line, " \r\n", &rest)); line = NULL) {
		char *value = strchr(field, '=');

		if (!record) {
			record = doc_append_object(list);
			doc_set_text(record, "side", side_name(side));
		}
		if (value)
			*value++ = '\0';
		if (!value || !take_field(record, field, value))
			fail(EXIT_USAGE, "%s, line %u: '%s' has no proper value",
			     text_escape(path).text, number, text_escape(field).text);
	}
}

bool records_read(const char *root, enum side side, const char *file, struct json_object *list)
{
	char *path = module_path(root, side, file), *line = NULL;
	FILE *stream = fopen(path, "re");
	bool loaded = stream;
	unsigned int number = 0;
	size_t size;

	while (stream && getline(&line, &size, stream) > 0)
		take_line(list, side, line, path, ++number);
	if (stream ? ferror(stream) : errno != ENOENT)
		fail_errno(EXIT_USAGE, "%s", text_escape(path).text);
	if (stream)
		fclose(stream);
	free(line);
	free(path);
	return loaded;
}

bool records_read_both(const char *root, const char *file, struct json_object *list)
{
	bool loaded = false;

	for_each_side(side)
		loaded |= records_read(root, side, file, list);
	return loaded;
}

bool records_command(enum side side, const char *file, const char *command)
{
	char *path = module_path("", side, file);
	int control = open(path, O_WRONLY | O_CLOEXEC);
	bool taken = control >= 0 && write(control, command, strlen(command)) >= 0;

	free(path);
	if (control >= 0)
		close(control);
	return taken;
}

bool records_exists(const char *root, const char *relative)
{
	char *path = records_path(root, relative);
	bool exists = !access(path, F_OK);

	free(path);
	return exists;
}

struct phrase records_first_line(const char *root, const char *relative)
{
	char *path = records_path(root, relative), line[128] = "";
	FILE *file = fopen(path, "re");

	if (file && fgets(line, sizeof(line), file))
		line[strcspn(line, "\r\n")] = '\0';
	if (file)
		fclose(file);
	free(path);
	return text_escape(line);
}

bool records_in_tree_loaded(const char *root)
{
	return records_exists(root, "sys/module/rpcrdma");
}

/* OFED's empty module of the same name has no parameters. */
bool records_is_loaded(const char *root, enum side side)
{
	return records_exists(root, text_format("sys/module/%s/parameters", records_module(side)).text);
}

bool records_ours_loaded(const char *root)
{
	return records_is_loaded(root, SIDE_CLIENT) || records_is_loaded(root, SIDE_SERVER);
}

struct phrase records_host(struct json_object *record)
{
	const char *peer = doc_text_or(record, "peer", "-"), *port = strrchr(peer, ':');
	bool has_brackets = *peer == '[' && port && port[-1] == ']';

	if (doc_get(record, "server"))
		return text_format("%s", doc_text(record, "server"));
	return text_format("%.*s", port ? (int)(port - peer) - 2 * has_brackets : (int)strlen(peer),
			   peer + has_brackets);
}

struct phrase records_why_unseen(const char *root)
{
	if (records_in_tree_loaded(root))
		return text_format("the in-tree rpcrdma module is loaded, and keeps no such record");
	if (records_ours_loaded(root))
		return text_format("the modules show their files only in the initial network namespace; try 'nsenter -t 1 -n' on the host");
	return text_format("neither xprtrdma nor svcrdma is loaded: %s/proc/net has no files of theirs",
			   text_escape(root).text);
}

void records_tell_unseen(const char *root, struct json_object *doc)
{
	warnx("%s", records_why_unseen(root).text);
	doc_set_text(doc, "error", records_why_unseen(root).text);
}

double records_time(const char *root, enum side side)
{
	char *path = module_path(root, side, "history");
	struct stat status;
	double when = *root && !stat(path, &status) ? status.st_mtime : time(NULL);

	free(path);
	return when;
}
