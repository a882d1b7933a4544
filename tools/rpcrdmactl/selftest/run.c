// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/child.h"
#include "base/deadline.h"
#include "host/records.h"
#include "rails/rails.h"
#include "run.h"

#define PUBLISH_MS 250

struct json_object *run_step(const struct run *run)
{
	size_t count = doc_length(run->doc, "steps");

	return count ? json_object_array_get_idx(doc_get(run->doc, "steps"), count - 1) : NULL;
}

void run_progress(struct run *run, const char *format, ...)
{
	struct phrase progress;
	va_list arguments;

	if (clock_us() < run->published_at + PUBLISH_MS * 1000)
		return;
	va_start(arguments, format);
	vsnprintf(progress.text, sizeof(progress.text), format, arguments);
	va_end(arguments);
	doc_set_text(run_step(run), "summary", progress.text);
	child_publish(run->channel, run->doc);
	run->published_at = clock_us();
}

static void end_step(struct run *run, const char *result, struct phrase summary)
{
	doc_set_text(run_step(run), "result", result);
	doc_set_text(run_step(run), "summary", summary.text);
}

bool run_pass(struct run *run, struct phrase summary)
{
	end_step(run, "passed", summary);
	return true;
}

bool run_fail(struct run *run, struct phrase summary)
{
	end_step(run, "failed", summary);
	return false;
}

void run_skip(struct run *run, struct phrase reason)
{
	end_step(run, "skipped", reason);
}

static const char *server_of(const struct run *run)
{
	return doc_text(doc_get(run->doc, "mount"), "server");
}

static struct json_object *read_since(const struct run *run, const char *file, double since)
{
	struct json_object *all = doc_new_list(), *ours = doc_new_list(), *record;

	records_read("", SIDE_CLIENT, file, all);
	doc_for_each(record, all) {
		double time = doc_real(record, doc_get(record, "last") ? "last" : "time");

		spec_make_canonical(record);
		if (text_is(doc_text(record, "server"), server_of(run)) && time >= since)
			json_object_array_add(ours, json_object_get(record));
	}
	json_object_put(all);
	return ours;
}

struct json_object *run_records(const struct run *run, const char *file)
{
	return read_since(run, file, 0);
}

struct json_object *run_events(const struct run *run)
{
	return read_since(run, "history", run->began);
}

struct phrase run_command(const struct run *run, const char *command, struct json_object *rail)
{
	if (rails_try_command(command, rail ?: doc_get(run->doc, "mount")))
		return (struct phrase){};
	if (errno == EHOSTDOWN)
		return text_format("it is %s", doc_text_or(rail, "health", "down"));
	return text_format("the module refused the command '%s': %m", command);
}
