// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

#include "event.h"

#define LINE_REACH 160

bool event_has_telling_cause(const struct event *event)
{
	return *event->cause && !text_is(event->cause, cause_reason_name(RPCRDMA_CAUSE_FLUSHED)) &&
	       !text_is(event->cause, cause_reason_name(RPCRDMA_CAUSE_DISCONNECTED)) &&
	       !text_is(event->cause, cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND));
}

bool event_may_have_peer(const struct event *event, const char *peer)
{
	const char *longer = strlen(peer) > strlen(event->peer) ? peer : event->peer;
	const char *shorter = longer == peer ? event->peer : peer;

	if (!*shorter || text_is(peer, event->peer))
		return true;
	if (take(&longer, "["))
		return take(&longer, shorter) && *longer == ']';
	return take(&longer, shorter) && *longer == ':';
}

void event_set_status(struct event *event, u32 status)
{
	if (status == IBV_WC_WR_FLUSH_ERR) {
		event_set(event, EVENT_LOST, "requests flushed (a consequence)");
	} else if (status != IBV_WC_SUCCESS) {
		event_set(event, EVENT_LOST, "a request failed");
		text_copy(event->cause, rpcrdma_status_meaning(status).name);
	}
}

bool take(const char **at, const char *literal)
{
	size_t length = strlen(literal);

	if (strncmp(*at, literal, length))
		return false;
	*at += length;
	return true;
}

bool take_number(const char **at, const char *before, int base, long long *number)
{
	const char *digits = *at;
	char *end;

	if (!take(&digits, before))
		return false;
	*number = strtoll(digits, &end, base);
	if (end != digits)
		*at = end;
	return end != digits;
}

/* Without the colon or comma that may end it. */
bool take_word(const char **at, char *word, size_t size)
{
	size_t length = strcspn(*at, " ");

	if (length && strchr(":,", (*at)[length - 1]))
		length--;
	text_copy_sized(word, min(size, length + 1), *at);
	*at += length;
	return length;
}

bool take_cause(const char **at, struct event *event)
{
	size_t length = strspn(*at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");

	/* Where lines have run together, a month may follow at once. */
	if (length && islower((*at)[length]))
		length--;
	text_copy_sized(event->cause, min(sizeof(event->cause), length + 1), *at);
	*at += length;
	if (cause_is_cut_short(event->cause)) {
		*event->cause = '\0';
		event->next_step = "A line is cut short before the end of its cause. Get it whole, as with 'journalctl -k --no-pager | rpcrdmactl explain'.";
	}
	return length;
}

void take_operation(const char **at, struct event *event)
{
	for (int operation = RPCRDMA_OP_RECEIVE; operation <= RPCRDMA_OP_PROBE; operation++)
		if (take(at, rpcrdma_operation_name(operation))) {
			event->operation = operation;
			return;
		}
}

bool mentions(const char *text, const char *words)
{
	const char *found = strcasestr(text, words);

	if (!found || found - text > LINE_REACH)
		return false;
	for (const char *at = text; at < found; at++)
		if (!strncmp(at, " kernel", strlen(" kernel")) ||
		    (*at == '[' && strspn(at + 1, " 0123456789.") > strlen("1.0000")))
			return false;
	return true;
}
