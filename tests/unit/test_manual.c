// SPDX-License-Identifier: GPL-2.0
/*
 * Draws the client's state table for Documentation/recovery.md, and checks that
 * the page shows that drawing. If it does not, the failure prints what to paste.
 */
#include <xprtrdma/path/fsm.h>

#include "unit.h"

static const char *const actions[XPRTRDMA_ACTIONS] = {
	[XPRTRDMA_DO_NOTHING]	= "None",
	[XPRTRDMA_DO_RESOLVE]	= "Create a connection; resolve address and route",
	[XPRTRDMA_DO_CONNECT]	= "Build the queue pair, post Receives, connect",
	[XPRTRDMA_DO_GREET]	= "Send an RPC NULL to learn the grant",
	[XPRTRDMA_DO_PROVE]	= "Ask about the next root, or judge the rail",
	[XPRTRDMA_DO_OPEN]	= "Let calls flow",
	[XPRTRDMA_DO_WATCH]	= "Look for silence, overdue calls and a reason to move",
	[XPRTRDMA_DO_PROBE]	= "Probe the path; calls keep flowing",
	[XPRTRDMA_DO_HOLD]	= "Hold back new calls",
	[XPRTRDMA_DO_STAY]	= "Let calls flow again; or, on an order, fault the connection",
	[XPRTRDMA_DO_LEAVE]	= "Disconnect, with nothing to resend",
	[XPRTRDMA_DO_SHUT]	= "Shut out senders, disconnect",
	[XPRTRDMA_DO_RELEASE]	= "Destroy the queue pair, free everything, wake tasks",
	[XPRTRDMA_DO_WAKE]	= "Wake tasks, which ask again",
};

static const char *const timers[] = {
	[XPRTRDMA_TIMER_NONE]		= "none",
	[XPRTRDMA_TIMER_CONNECT]	= "silence of 8 × `connect_timeout_ms`",
	[XPRTRDMA_TIMER_GREET]		= "from `connect_timeout_ms`",
	[XPRTRDMA_TIMER_PROVE]		= "20 s for each reply",
	[XPRTRDMA_TIMER_WATCH]		= "periodic",
	[XPRTRDMA_TIMER_PROBE]		= "`probe_timeout_ms`",
	[XPRTRDMA_TIMER_MOVE]		= "`move_timeout_ms`",
	[XPRTRDMA_TIMER_FENCE]		= "`fence_timeout_ms`",
	[XPRTRDMA_TIMER_BACKOFF]	= "up to `max_backoff_ms`",
};

/* Prints each group of events that have one outcome in one state, through @format. */
static void draw(FILE *out, const char *format)
{
	for (int state = 0; state < XPRTRDMA_STATES; state++) {
		const struct xprtrdma_state_rules *rules = &xprtrdma_fsm[state];

		for (int action = XPRTRDMA_DO_NOTHING; action < XPRTRDMA_ACTIONS; action++) {
			char events[128] = "";
			int length = 0, next = 0;

			for (int event = 0; event < XPRTRDMA_EVENTS; event++) {
				if (rules->on[event].action != action)
					continue;
				assert_true(!length || rules->on[event].next == next);
				next = rules->on[event].next;
				length += sprintf(events + length, "%s%s", length ? ", " : "",
						  xprtrdma_event_names[event]);
			}
			if (length)
				fprintf(out, format, rules->name, xprtrdma_fsm[next].name, events,
					timers[rules->timer], actions[action]);
		}
	}
}

static void the_page_shows_the_table(void **state)
{
	FILE *file = fopen(DOCUMENTATION "/recovery.md", "r"), *out;
	size_t drawing_size, page_size = 0;
	char *drawing, *page = NULL;

	out = open_memstream(&drawing, &drawing_size);
	fputs("```mermaid\nstateDiagram-v2\n", out);
	draw(out, "    %1$s --> %2$s: %3$s\n");
	fputs("```\n\n| State | Deadline | Event | Next | Action |\n|---|---|---|---|---|\n", out);
	draw(out, "| %1$s | %4$s | %3$s | %2$s | %5$s |\n");
	fputs("\n", out);
	fclose(out);

	assert_non_null(file);
	assert_true(getdelim(&page, &page_size, '\0', file) > 0);
	if (!strstr(page, drawing)) {
		fputs(drawing, stdout);
		fail_msg("recovery.md should hold the text above");
	}
	fclose(file);
	free(page);
	free(drawing);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_page_shows_the_table) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
