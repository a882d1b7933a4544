// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>

#include "base/doc.h"
#include "outages.h"

#define MOST_PER_HOST	256
#define MOST_RAILS	4096
/* The connections of one mount are lost within this time. */
#define TOGETHER_US	(60 * US_PER_S)
/* The line with an outage's length follows that of the move at once. */
#define MOVE_US		(5 * US_PER_S)

/* The higher, the more it needs explaining. */
enum gravity { MAY_BE_UNMOUNT, NEVER_CONNECTED, LOST, LOST_FOR_A_CAUSE };

/* Small, since a whole cluster can have one at once. */
struct open_outage {
	struct open_outage *next;
	u64 number;
	int64_t place_us;
	struct instant since;
	u32 xprt;
	enum gravity gravity;
	char *peer;
};

struct host {
	struct open_outage *outages;	/* oldest first */
	u32 machine;
	const char *name;
};

static int compare_hosts(const void *one, const void *other)
{
	const struct host *ours = one, *theirs = other;

	return ours->machine != theirs->machine ? (ours->machine < theirs->machine ? -1 : 1) :
						  strcmp(ours->name, theirs->name);
}

static struct host *find_host(struct outages *outages, const struct log_entry *entry)
{
	struct host key = { NULL, entry->place.machine, entry->stamp.host };
	struct host **found = tfind(&key, &outages->hosts, compare_hosts);

	return found ? *found : NULL;
}

static struct host *add_host(struct outages *outages, const struct log_entry *entry)
{
	size_t size = strlen(entry->stamp.host) + 1;
	struct host *host = checked(malloc(sizeof(*host) + size));

	*host = (struct host){ NULL, entry->place.machine, memcpy(host + 1, entry->stamp.host, size) };
	checked(tsearch(host, &outages->hosts, compare_hosts));
	return host;
}

/* A transport that changes rails changes its peer. The end of its spare connection is no news. */
static bool concerns(const struct open_outage *outage, const struct event *event)
{
	return event_may_have_peer(event, outage->peer) ||
	       (event->xprt && event->xprt == outage->xprt && event->kind != EVENT_CLOSED);
}

static enum gravity gravity_of(const struct event *event)
{
	if (event->attempt)
		return NEVER_CONNECTED;
	if (event->may_be_unmount)
		return MAY_BE_UNMOUNT;
	return event_has_telling_cause(event) ? LOST_FOR_A_CAUSE : LOST;
}

static void learn(struct open_outage *outage, const struct event *event)
{
	outage->xprt = outage->xprt ?: event->xprt;
	if (outage->peer && (*outage->peer || !*event->peer))
		return;
	free(outage->peer);
	outage->peer = checked(strdup(event->peer));
}

static void drop(struct outages *outages, struct open_outage **link)
{
	struct open_outage *outage = *link;

	*link = outage->next;
	free(outage->peer);
	free(outage);
	outages->open_count--;
}

/* It was connected again, then, without a line that says so: as after a reboot. */
static bool is_lost_anew(const struct open_outage *outage, const struct log_entry *entry)
{
	return entry->event.qp && !entry->event.attempt && entry->place.us - outage->place_us > TOGETHER_US;
}

static void begin(struct outages *outages, const struct log_entry *entry, u64 number)
{
	struct host *host = find_host(outages, entry);
	struct open_outage **link = host ? &host->outages : NULL;
	unsigned int count = 0;

	while (link && *link) {
		if (!concerns(*link, &entry->event)) {
			link = &(*link)->next;
			count++;
		} else if (is_lost_anew(*link, entry)) {
			drop(outages, link);
		} else {
			break;
		}
	}
	if (!link || !*link) {
		if (count == MOST_PER_HOST || outages->open_count == OUTAGES_MOST_OPEN) {
			outages->unfollowed++;
			return;
		}
		link = link ?: &add_host(outages, entry)->outages;
		*link = checked(calloc(1, sizeof(**link)));
		(*link)->number = number;
		(*link)->place_us = entry->place.us;
		(*link)->since = entry->stamp.instant;
		outages->open_count++;
	}
	(*link)->gravity = max((*link)->gravity, gravity_of(&entry->event));
	learn(*link, &entry->event);
}

static void list_ended(struct outages *outages, const struct open_outage *outage,
		       const struct log_entry *end)
{
	struct outage *listed;

	if (outages->ended_count++ >= OUTAGES_LISTED_ENDED)
		return;
	listed = &outages->ended[outages->ended_count - 1];
	listed->number = outage->number;
	text_copy(listed->peer, outage->peer);
	listed->recovered = end->event.kind != EVENT_CLOSED;
	listed->ms = end->event.outage_ms ?: stamp_ms_between(outage->since, end->stamp.instant);
	listed->end = *end;
}

static void amend_move(struct outages *outages, const struct log_entry *entry)
{
	for (size_t i = 0; i < min(outages->ended_count, OUTAGES_LISTED_ENDED); i++) {
		struct log_entry *move = &outages->ended[i].end;

		if (*move->event.detail && text_is(move->event.detail, entry->event.peer) &&
		    entry_is_of_same_host(move, entry) && entry->place.us - move->place.us <= MOVE_US) {
			outages->ended[i].ms = entry->event.outage_ms;
			*move = *entry;
		}
	}
}

static void note_rail(struct outages *outages, const struct event *event)
{
	outages->rails = outages->rails ?: doc_new();
	if (json_object_object_length(outages->rails) < MOST_RAILS)
		doc_set_text(outages->rails, event->peer, event->server);
}

static bool is_other_rail(const struct outages *outages, const char *peer, const struct event *event)
{
	const char *server = doc_text(outages->rails, peer);

	return text_is(peer, event->detail) ||
	       (server && (event_may_have_peer(event, server) ||
			   text_is(doc_text(outages->rails, event->peer), server)));
}

/* Attempts that failed meanwhile at its other rails end with it. */
static void end(struct outages *outages, const struct log_entry *entry)
{
	struct host *host = find_host(outages, entry);
	struct open_outage **link = host ? &host->outages : NULL;
	bool was_lost;

	while (link && *link && !concerns(*link, &entry->event))
		link = &(*link)->next;
	if (!link || !*link)
		return;
	learn(*link, &entry->event);
	list_ended(outages, *link, entry);
	was_lost = (*link)->gravity >= LOST;
	drop(outages, link);
	while (was_lost && *link) {
		if ((*link)->gravity == NEVER_CONNECTED &&
		    is_other_rail(outages, (*link)->peer, &entry->event))
			drop(outages, link);
		else
			link = &(*link)->next;
	}
	if (!host->outages) {
		tdelete(host, &outages->hosts, compare_hosts);
		free(host);
	}
}

/* Only a client reconnects, so only a client has outages. */
void outages_add(struct outages *outages, const struct log_entry *entry, u64 number)
{
	const struct event *event = &entry->event;

	if (event->side != SIDE_CLIENT || (event->events && !*event->peer))
		return;
	if (*event->server)
		note_rail(outages, event);
	if (event->outage_ms)
		amend_move(outages, entry);
	if (event->kind == EVENT_CONNECTED || event->kind == EVENT_CLOSED || event->recovered)
		end(outages, entry);
	else if (event->kind == EVENT_LOST)
		begin(outages, entry, number);
}

static int compare_numbers(const void *one, const void *other)
{
	u64 ours = (*(struct open_outage *const *)one)->number;
	u64 theirs = (*(struct open_outage *const *)other)->number;

	return ours < theirs ? -1 : ours > theirs;
}

static void consider_as_worst(struct focus *worst, enum gravity *gravity, const struct host *host,
			      const struct open_outage *outage)
{
	if (outage->gravity < *gravity || (outage->gravity == *gravity && outage->number >= worst->number))
		return;
	*gravity = outage->gravity;
	worst->exists = true;
	worst->number = outage->number;
	worst->start.place = (struct place){ .us = outage->place_us, .machine = host->machine };
	text_copy(worst->start.stamp.host, host->name);
	text_copy(worst->start.event.peer, outage->peer);
}

/* Empties the tree. */
static struct open_outage **take_all(struct outages *outages)
{
	struct open_outage **all = checked(calloc(outages->open_count + 1, sizeof(*all))), **next = all;
	enum gravity gravity = MAY_BE_UNMOUNT;

	while (outages->hosts) {
		struct host *host = *(struct host **)outages->hosts;

		for (struct open_outage *outage = host->outages; outage; outage = outage->next) {
			consider_as_worst(&outages->worst, &gravity, host, outage);
			*next++ = outage;
		}
		tdelete(host, &outages->hosts, compare_hosts);
		free(host);
	}
	qsort(all, outages->open_count, sizeof(*all), compare_numbers);
	return all;
}

void outages_finish(struct outages *outages)
{
	struct open_outage **all = take_all(outages);

	outages->listed_open = min(outages->open_count, OUTAGES_LISTED_OPEN);
	outages->open = checked(calloc(outages->listed_open + 1, sizeof(*outages->open)));
	for (size_t i = 0; all[i]; i++) {
		if (i < outages->listed_open) {
			outages->open[i].number = all[i]->number;
			text_copy(outages->open[i].peer, all[i]->peer);
		}
		free(all[i]->peer);
		free(all[i]);
	}
	free(all);
}

void outages_fill(struct outages *outages, const struct log_entry *entry, u64 number)
{
	if (outages->filled < outages->listed_open && outages->open[outages->filled].number == number)
		outages->open[outages->filled++].start = *entry;
	for (size_t i = 0; i < min(outages->ended_count, OUTAGES_LISTED_ENDED); i++)
		if (outages->ended[i].number == number)
			outages->ended[i].start = *entry;
}

void outages_free(struct outages *outages)
{
	free(outages->open);
	json_object_put(outages->rails);
}
