// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "order.h"

#define MONTH_US (30 * 86400 * US_PER_S)

void order_begin_file(struct order *order, bool is_newest_first)
{
	order->sorter = order->sorter ?: sorter_new();
	order->spans = checked(reallocarray(order->spans, order->files + 1, sizeof(*order->spans)));
	order->spans[order->files++] = (struct span){ INT64_MAX, INT64_MIN };
	order->is_newest_first = is_newest_first;
	order->has_entries = false;
}

/* Within a file a long gap is likelier than a long step against its order. */
static int64_t guess_year(struct order *order, struct instant instant)
{
	int64_t expected = order->date_us, us;

	if (!order->year)
		order->year = STAMP_LEAP_YEAR;
	us = stamp_in_year(instant, order->year);
	if (order->has_entries)
		expected += order->is_newest_first ? -3 * MONTH_US : 3 * MONTH_US;
	if (!order->date_us || llabs(us - expected) <= 6 * MONTH_US)
		return us;
	order->year += us < expected ? 1 : -1;
	return stamp_in_year(instant, order->year);
}

static int64_t find_place(struct order *order, struct instant instant)
{
	switch (instant.clock) {
	case STAMP_DATED:
		order->year = stamp_year_of(instant.us);
		order->date_us = instant.us;
		return order->date_us;
	case STAMP_YEARLESS:
		order->date_us = guess_year(order, instant);
		return order->date_us;
	case STAMP_UNTIMED:
		return order->us;
	default:
		/* These clocks start again, at a boot or at midnight, so the file's order holds. */
		if (!order->has_entries)
			return instant.us;
		return order->is_newest_first ? min(order->us, instant.us) : max(order->us, instant.us);
	}
}

void order_add(struct order *order, const struct event *event, const struct stamp *stamp)
{
	struct span *span = &order->spans[order->files - 1];
	struct log_entry entry = { .event = *event, .stamp = *stamp };

	order->us = find_place(order, stamp->instant);
	order->has_entries = true;
	order->serial++;
	entry.place.us = order->us;
	entry.place.serial = order->is_newest_first ? -order->serial : order->serial;
	if (!*stamp->host) {
		entry.place.machine = order->files;
		*span = (struct span){ min(span->first, order->us), max(span->last, order->us) };
	}
	sorter_add(order->sorter, &entry);
}

/* Files that follow each other are the parts of one machine's log. */
static bool have_overlap(const struct order *order)
{
	for (const struct span *one = order->spans; one < order->spans + order->files; one++)
		for (const struct span *other = order->spans; other < one; other++)
			if (one->first < other->last && other->first < one->last)
				return true;
	return false;
}

static void take_as_one_machine(void *context, const struct log_entry *entry)
{
	const struct entry_sink *sink = context;
	struct log_entry joined = *entry;

	joined.place.machine = 0;
	sink->take(sink->context, &joined);
}

void order_replay(const struct order *order, const struct entry_sink *sink)
{
	struct entry_sink next = *sink;

	sorter_replay(order->sorter, order->files == 1 || have_overlap(order) ? sink :
				     &(struct entry_sink){ take_as_one_machine, &next });
}

void order_free(struct order *order)
{
	sorter_free(order->sorter);
	free(order->spans);
}
