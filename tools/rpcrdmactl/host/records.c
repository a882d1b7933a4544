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
	NULL
};

static const char *const numbers[] = {
	"xprt", "conn", "port", "qp", "state_ms", "credits", "inline_send", "inline_receive", "mtu",
	"calls", "oldest_ms", "served", "reconnects", "outage_ms", "error", "strikes", "count",
	"connected", "lost", "failed", "moves", "rail", "health_ms", "tried_ms", "falls", "pinned",
	"connections", "moving", "stayed", "unsafe_resend", "bound_calls", "probes_refused",
	"probes", "rdma_calls", "tcp_port", "backup", "automatic", "round_trip_ms", NULL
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

static bool is_loaded(const char *root, const char *module)
{
	char *path = records_path(root, text_format("sys/module/%s", module).text);
	bool loaded = !access(path, F_OK);

	free(path);
	return loaded;
}

bool records_in_tree_loaded(const char *root)
{
	return is_loaded(root, "rpcrdma");
}

bool records_ours_loaded(const char *root)
{
	return is_loaded(root, records_module(SIDE_CLIENT)) ||
	       is_loaded(root, records_module(SIDE_SERVER));
}

void records_warn_unloaded(const char *root)
{
	if (records_in_tree_loaded(root))
		warnx("the in-tree rpcrdma module is loaded, and keeps no such record");
	else if (records_ours_loaded(root))
		warnx("the modules show their files only in the initial network namespace; try 'nsenter -t 1 -n' on the host");
	else
		warnx("neither xprtrdma nor svcrdma is loaded: %s/proc/net has no files of theirs",
		      text_escape(root).text);
}

double records_time(const char *root, enum side side)
{
	char *path = module_path(root, side, "history");
	struct stat status;
	double when = *root && !stat(path, &status) ? status.st_mtime : time(NULL);

	free(path);
	return when;
}
