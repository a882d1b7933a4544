// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

bool program_start(struct program *program, const char *const argv[], FILE *input)
{
	posix_spawn_file_actions_t plumbing;
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	posix_spawn_file_actions_init(&plumbing);
	if (input)
		posix_spawn_file_actions_adddup2(&plumbing, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&plumbing, ends[1], STDOUT_FILENO);
	/* Its complaints may quote its input, unescaped. */
	posix_spawn_file_actions_addopen(&plumbing, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	error = posix_spawnp(&program->pid, argv[0], &plumbing, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&plumbing);
	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		program->output = checked(fdopen(ends[0], "r"));
	errno = error;
	return !error;
}

bool program_finish(struct program *program)
{
	int status;

	fclose(program->output);
	return waitpid(program->pid, &status, 0) > 0 && !status;
}

struct phrase program_ask(const char *const argv[])
{
	struct phrase line = {};
	struct program program;

	if (!program_start(&program, argv, NULL))
		return line;
	if (fgets(line.text, sizeof(line.text), program.output))
		line.text[strcspn(line.text, "\r\n")] = '\0';
	program_finish(&program);
	return text_escape(line.text);
}
