// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the doctor on time when the kernel is not. Reading nfsd's port list takes
 * its mutex, and a driver may wait for its firmware; no signal ends either wait.
 * So such checks run in a child, which sends its report so far after each change.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/deadline.h"
#include "watchdog.h"

void watchdog_step(struct doctor *doctor, const char *step, const char *remedy)
{
	struct json_object *running = doc_add_object(doctor->doc, "running");

	doc_set_text(running, "step", step);
	doc_set_text(running, "remedy", remedy);
	doctor_publish(doctor);
}

static void run_child(struct doctor *doctor, void (*checks)(struct doctor *doctor), int progress)
{
	int nowhere;

	doctor->progress = fcntl(progress, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/* If we get stuck, whoever reads the doctor's output must still see it end. */
	nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);

	checks(doctor);
	json_object_object_del(doctor->doc, "running");
	doctor_publish(doctor);
	_exit(EXIT_HEALTHY);
}

static void take_reports(struct doctor *doctor, FILE *progress)
{
	char *line = NULL;
	size_t size;

	while (!ferror(progress) && getline(&line, &size, progress) > 0) {
		struct json_object *report = json_tokener_parse(line);

		if (report) {
			json_object_put(doctor->doc);
			doctor->doc = report;
		}
	}
	free(line);
}

void watchdog_run(struct doctor *doctor, void (*checks)(struct doctor *doctor), int64_t deadline)
{
	struct json_object *running;
	FILE *progress;
	int ends[2];
	pid_t child;

	watchdog_step(doctor, "starting its checks", "Check this machine's load and free memory.");
	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_PROBLEM, "pipe");
	child = fork();
	if (child < 0)
		err(EXIT_PROBLEM, "fork");
	if (!child) {
		close(ends[0]);
		run_child(doctor, checks, ends[1]);
	}
	close(ends[1]);
	progress = checked(fdopen(ends[0], "r"));

	deadline_start_interrupts(deadline);
	take_reports(doctor, progress);
	if (ferror(progress))
		kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	deadline_stop_interrupts();
	fclose(progress);

	running = doc_get(doctor->doc, "running");
	if (running)
		doctor_report(doctor, FINDING, "unfinished",
			      text_format("The doctor got no further than %s.",
					  doc_text(running, "step")),
			      text_format("%s", doc_text(running, "remedy")));
	json_object_object_del(doctor->doc, "running");
}
