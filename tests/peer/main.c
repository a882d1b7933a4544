// SPDX-License-Identifier: GPL-2.0
/*
 * A verbs engine: commands in, answers and events out, a line each (see README.md).
 *
 * It knows nothing of RPC-over-RDMA and never waits for the other side, so
 * the messages and the deadlines are both the driver's. A command that cannot
 * be carried out is a mistake in the driver, and ends the program.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "peer.h"

#define LONGEST_LINE (16 << 20)
#define READ_SIZE (128 << 10)
#define USUAL_NAP_MS 20
#define NAP_PER_LOOK 8

static void command_quit(void)
{
	exit(0);
}

static const struct command {
	const char *name;
	void (*run)(void);
} commands[] = {
	{ "listen", command_listen },
	{ "connect", command_connect },
	{ "accept", command_accept },
	{ "close", command_close },
	{ "expose", command_expose },
	{ "dump", command_dump },
	{ "stock", command_stock },
	{ "send", command_send },
	{ "write", command_write },
	{ "read", command_read },
	{ "forward", command_forward },
	{ "quit", command_quit },
	{}
};

/* A source is one of these two, or a connection. */
static char standard_input, connection_manager;
static int epoll_fd;

static void watch(int fd, void *source)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = source };

	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}

void watch_connection_manager(int fd)
{
	watch(fd, &connection_manager);
}

void watch_completions(struct connection *conn)
{
	watch(conn->channel->fd, conn);
}

static void run_command(char *line)
{
	const char *name = begin_command(line);

	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, name)) {
			command->run();
			return;
		}
	}
	errx(1, "unknown command: %s", name);
}

/* Returns false at the end of the input. Not stdio, whose buffer would hide lines from epoll. */
static bool read_commands(int fd)
{
	static char input[LONGEST_LINE + READ_SIZE];
	static size_t used;
	char *line = input, *unseen = input + used, *end, *newline;
	ssize_t got;

	if (used > LONGEST_LINE)
		errx(1, "command too long");
	got = read(fd, unseen, READ_SIZE);
	if (got < 0)
		err(1, "reading commands");

	end = unseen + got;
	while ((newline = memchr(unseen, '\n', end - unseen))) {
		*newline = '\0';
		run_command(line);
		line = newline + 1;
		unseen = line;
	}
	used = end - line;
	if (line != input)
		memmove(input, line, used);
	return got > 0;
}

/* One event at a time, since a command may free the source of the next. */
static bool handle_event(int timeout_ms)
{
	struct epoll_event event;
	int found;

	fflush(stdout);
	found = epoll_wait(epoll_fd, &event, 1, timeout_ms);
	if (found < 0 && errno != EINTR)
		err(1, "epoll_wait");
	if (found <= 0)
		return false;

	if (event.data.ptr == &connection_manager)
		cm_report_event();
	else if (event.data.ptr != &standard_input)
		work_handle_interrupt(event.data.ptr);
	else if (!read_commands(STDIN_FILENO))
		command_quit();
	return true;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/*
 * Nothing announces that a file shared with the host has grown: look often while
 * it is busy. A look is costly on the sanitized kernel, so there look less often.
 */
static void follow(const char *path)
{
	int fd = open(path, O_RDONLY), nap_ms = 0;
	long began;

	if (fd < 0)
		err(1, "%s", path);
	for (;;) {
		if (handle_event(nap_ms)) {
			nap_ms = 0;
			continue;
		}
		began = now_ms();
		if (read_commands(fd))
			nap_ms = 0;
		else if (nap_ms < USUAL_NAP_MS)
			nap_ms += 1 + (now_ms() - began) * NAP_PER_LOOK;
		else
			nap_ms = USUAL_NAP_MS + (now_ms() - began) * NAP_PER_LOOK;
	}
}

int main(int argc, char **argv)
{
	static char output[1 << 18];

	if (argc > 2)
		errx(2, "usage: peer [FILE-TO-FOLLOW]");
	setvbuf(stdout, output, _IOFBF, sizeof(output));
	epoll_fd = epoll_create1(0);
	if (epoll_fd < 0)
		err(1, "epoll_create1");

	if (argc == 2)
		follow(argv[1]);
	watch(STDIN_FILENO, &standard_input);
	for (;;)
		handle_event(-1);
}
