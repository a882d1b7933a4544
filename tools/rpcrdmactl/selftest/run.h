/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the steps of a self-test share. They run in a child and have no deadlines of their
 * own: the parent ends one that stops reporting progress.
 */
#ifndef RPCRDMACTL_SELFTEST_RUN_H
#define RPCRDMACTL_SELFTEST_RUN_H

#include "base/doc.h"
#include "file.h"

struct run {
	const struct options *options;
	struct json_object *doc;
	double began;			/* in seconds since the epoch */
	struct phrase forbidden;	/* why the mount may not be disturbed, if so */

	/* The child's. */
	int channel;
	int64_t published_at;
	struct test_file file;
};

/* The step that is running, or ran last. NULL before the first. */
struct json_object *run_step(const struct run *run);
__printf(2, 3) void run_progress(struct run *run, const char *format, ...);
/* Each ends the step. The first two return whether it has passed. */
bool run_pass(struct run *run, struct phrase summary);
bool run_fail(struct run *run, struct phrase summary);
void run_skip(struct run *run, struct phrase reason);

/* The records in one of the client's files that concern the mount's server. */
struct json_object *run_records(const struct run *run, const char *file);
/* Those of its history that are no older than the test. */
struct json_object *run_events(const struct run *run);
/* Gives the module a command for that server. Returns an empty phrase, or why it refused. */
struct phrase run_command(const struct run *run, const char *command, struct json_object *rail);

#endif
