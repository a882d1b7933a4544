// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/time.h>

#include "deadline.h"

/* The signal repeats, as the first may come just before the call that is to be interrupted. */
#define REPEAT_US 50000

static void on_alarm(int signal)
{
	(void)signal;
}

void deadline_start_interrupts(int64_t deadline)
{
	int ms = deadline_left_ms(deadline) + 1;
	struct itimerval timer = { .it_value = { ms / 1000, ms % 1000 * 1000 },
				   .it_interval = { 0, REPEAT_US } };
	struct sigaction action = { .sa_handler = on_alarm };
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

void deadline_stop_interrupts(void)
{
	static const struct itimerval never;

	setitimer(ITIMER_REAL, &never, NULL);
}
