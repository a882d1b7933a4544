// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl selftest: qualifies a mount. This process never touches it, and so can always
 * report. Children do that, and each change that they send puts off their deadline.
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/child.h"
#include "base/deadline.h"
#include "connections.h"
#include "host/records.h"
#include "selftest.h"
#include "setting.h"
#include "transfers.h"
#include "verdict.h"

#define PATIENCE_S	60
#define SHOW_MS		2000

static const struct step {
	const char *name;
	bool (*run)(struct run *run);
	bool disturbs;
} steps[] = {
	{ "data", transfers_check_sizes, false },
	{ "speed", transfers_measure_speed, false },
	{ "probe", connections_check_probe, true },
	{ "reconnects", connections_check_reconnects, true },
	{ "rails", connections_check_rails, true },
};

static atomic_bool is_interrupted;

static void on_interrupt(int signal)
{
	(void)signal;
	is_interrupted = true;
}

static void begin_step(struct run *run, const char *name)
{
	struct json_object *step = doc_append_object(doc_get(run->doc, "steps"));

	doc_set_text(step, "step", name);
	doc_set_text(step, "summary", "starting");
}

static unsigned int patience_s(const struct run *run)
{
	return run->options->timeout_s ?: PATIENCE_S;
}

static int64_t show_progress(void *context)
{
	static int64_t quiet_until;
	static size_t ended;
	struct run *run = context;
	struct json_object *step;

	while ((step = json_object_array_get_idx(doc_get(run->doc, "steps"), ended))) {
		const char *result = doc_text(step, "result");

		if (!result && deadline_left_ms(quiet_until))
			break;
		fprintf(stderr, "[%zu/%zu] %s: %s\n", ended + 1, ARRAY_SIZE(steps) + 1,
			doc_text(step, "step"), result ?: doc_text(step, "summary"));
		quiet_until = result ? 0 : deadline_in(SHOW_MS);
		ended += !!result;
	}
	return deadline_in(is_interrupted ? 0 : patience_s(run) * 1000);
}

/* Returns false if the work has not come to its end. */
static bool supervise(struct run *run, void (*work)(void *context, int channel))
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct json_object *step;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
	child_run(&(struct child){ &run->doc, work, show_progress, run }, show_progress(run));
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], SIG_DFL);

	step = run_step(run);
	if (doc_get(step, "result"))
		return text_is(doc_text(step, "result"), "passed");
	if (is_interrupted)
		run_skip(run, text_format("interrupted"));
	else
		run_fail(run, text_format("got no further than \"%s\" in %u s; see 'rpcrdmactl status'",
					  doc_text(step, "summary"), patience_s(run)));
	return false;
}

static void look_around(void *context, int channel)
{
	struct run *run = context;
	struct phrase complaint;

	doc_set_text(run_step(run), "summary", "reading the adapters");
	child_publish(channel, run->doc);
	setting_add_adapters(run->doc);
	doc_set_text(run_step(run), "summary", "opening the directory");
	child_publish(channel, run->doc);
	complaint = setting_add_mount(run);
	doc_set_text(run->doc, "complaint", complaint.text);
	if (*complaint.text)
		run_fail(run, complaint);
	else
		run_pass(run, text_format("over RDMA from %s",
					  doc_text(doc_get(run->doc, "mount"), "server")));
}

/* The parent has begun the first. If that fails, the others would only repeat its failure. */
static void take_steps(void *context, int channel)
{
	struct run *run = context;
	struct phrase failure = test_file_create(&run->file, run->options->operand);

	run->channel = channel;
	if (!(*failure.text ? run_fail(run, failure) : steps->run(run)))
		return;
	for (size_t i = 1; i < ARRAY_SIZE(steps); i++) {
		begin_step(run, steps[i].name);
		child_publish(channel, run->doc);
		if (steps[i].disturbs && *run->forbidden.text)
			run_skip(run, run->forbidden);
		else
			steps[i].run(run);
	}
}

static bool is_confirmed(void)
{
	char answer[16];

	fputs("Go on with those steps? [y/N] ", stderr);
	return fgets(answer, sizeof(answer), stdin) && rpmatch(answer) == 1;
}

/* Returns an empty phrase, or why the server's connections are to be left alone. */
static struct phrase seek_permission(const struct run *run)
{
	struct json_object *mount = doc_get(run->doc, "mount"), *point, *status = doc_new_list();
	bool is_ours = records_read("", SIDE_CLIENT, "status", status);

	json_object_put(status);
	if (!is_ours)
		return text_format("needs our xprtrdma module, and the host's network namespace");
	if (geteuid())
		return text_format("needs root");
	fprintf(stderr, "Warning: the last three steps break and move every connection to %s.\n"
		"I/O pauses each time, and unanswered calls are sent again, on:\n",
		doc_text(mount, "server"));
	doc_for_each(point, doc_get(mount, "affected"))
		fprintf(stderr, "    %s\n", json_object_get_string(point));
	if (run->options->yes)
		return (struct phrase){};
	if (!isatty(STDIN_FILENO))
		return text_format("would disturb the mount; allow that with --yes");
	return is_confirmed() ? (struct phrase){} : text_format("not allowed");
}

int selftest_run(const struct options *options)
{
	struct run run = { .options = options, .doc = doc_new() };
	struct timespec now;
	bool has_passed;

	clock_gettime(CLOCK_REALTIME, &now);
	run.began = now.tv_sec + now.tv_nsec / 1e9;
	setting_add_software(run.doc);
	doc_add_list(run.doc, "steps");
	begin_step(&run, "mount");
	if (supervise(&run, look_around)) {
		run.forbidden = seek_permission(&run);
		begin_step(&run, steps->name);
		supervise(&run, take_steps);
		if (text_is(doc_text(run_step(&run), "step"), "rails") && !*run.forbidden.text)
			connections_restore_pin(&run);
	}
	if (doc_get(run.doc, "complaint"))
		fail(EXIT_USAGE, "%s", doc_text(run.doc, "complaint"));
	has_passed = verdict_reach(&run);
	doc_finish(run.doc, options->json, verdict_print);
	return has_passed ? EXIT_HEALTHY : EXIT_PROBLEM;
}
