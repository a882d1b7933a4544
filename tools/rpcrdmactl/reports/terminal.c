// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/deadline.h"
#include "terminal.h"

/* The second screen, no cursor and no wrapping; and back. */
#define ENTER	"\033[?1049h\033[?25l\033[?7l"
#define LEAVE	"\033[?7h\033[?25h\033[?1049l"
#define CLEAR	"\033[H\033[J"

static struct termios usual;
static bool has_keyboard;
static _Atomic int last_signal;

bool terminal_is_there(void)
{
	return isatty(STDOUT_FILENO) && !text_is(getenv("TERM"), "dumb");
}

static void enter(void)
{
	struct termios keys = usual;

	keys.c_lflag &= ~(ICANON | ECHO);
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	fputs(ENTER, stdout);
}

static void leave(void)
{
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &usual);
	fputs(LEAVE, stdout);
	fflush(stdout);
}

static void on_signal(int number)
{
	if (!last_signal || last_signal == SIGWINCH)
		last_signal = number;
}

void terminal_take(void)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGWINCH };

	has_keyboard = !tcgetattr(STDIN_FILENO, &usual);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		signal(handled[i], on_signal);
	/* A screen that goes out in one piece does not flicker. */
	setvbuf(stdout, checked(malloc(1 << 16)), _IOFBF, 1 << 16);
	atexit(leave);
	enter();
}

struct terminal_size terminal_clear(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	fputs(CLEAR, stdout);
	return (struct terminal_size){ size.ws_col ?: 80, size.ws_row ?: 24 };
}

enum terminal_news terminal_wait(int64_t deadline)
{
	struct pollfd keyboard = { .fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN };
	int number;
	char key;

	while (!last_signal && deadline_left_ms(deadline))
		if (poll(&keyboard, 1, deadline_left_ms(deadline)) > 0 &&
		    (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
			return TERMINAL_QUIT;
	number = last_signal;
	last_signal = 0;
	if (number == SIGTSTP) {
		leave();
		raise(SIGSTOP);
		enter();
	}
	if (!number)
		return TERMINAL_DUE;
	return number == SIGTSTP || number == SIGWINCH ? TERMINAL_REDRAW : TERMINAL_QUIT;
}
