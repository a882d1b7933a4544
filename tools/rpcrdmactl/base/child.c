// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "deadline.h"

#define EXIT_MS 500

void child_publish(int channel, struct json_object *doc)
{
	dprintf(channel, "%s\n", json_object_to_json_string(doc));
}

static void do_work(const struct child *child, int end)
{
	int channel = fcntl(end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/* If we get stuck, whoever reads the parent's output must still see it end. */
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	child->work(child->context, channel);
	child_publish(channel, *child->doc);
	_exit(EXIT_HEALTHY);
}

static void take_changes(const struct child *child, FILE *channel)
{
	char *line = NULL;
	size_t size;

	while (!ferror(channel) && getline(&line, &size, channel) > 0) {
		struct json_object *doc = json_tokener_parse(line);

		if (!doc)
			continue;
		json_object_put(*child->doc);
		*child->doc = doc;
		if (child->on_change)
			deadline_start_interrupts(child->on_change(child->context));
	}
	free(line);
}

void child_run(const struct child *child, int64_t deadline)
{
	FILE *channel;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		fail_errno(EXIT_PROBLEM, "pipe");
	pid = fork();
	if (pid < 0)
		fail_errno(EXIT_PROBLEM, "fork");
	if (!pid) {
		close(ends[0]);
		do_work(child, ends[1]);
	}
	close(ends[1]);
	channel = checked(fdopen(ends[0], "r"));

	deadline_start_interrupts(deadline);
	take_changes(child, channel);
	if (ferror(channel))
		kill(pid, SIGKILL);
	deadline_start_interrupts(deadline_in(EXIT_MS));
	waitpid(pid, NULL, 0);
	deadline_stop_interrupts();
	fclose(channel);
}
