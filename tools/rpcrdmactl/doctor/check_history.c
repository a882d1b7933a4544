// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of what the modules have seen lately.
 */
#include "causes/advice.h"
#include "reports/history.h"
#include "reports/status.h"
#include "checks.h"

#define LATELY_S	120
#define STORM_LOSSES	5
#define POISON_LOSSES	3
/* In all, with whatever peers. */
#define MASS_LOSSES	100
/* Connections that fall together do so within this time. */
#define TOGETHER_S	3

/*
 * The transport on a client, the peer's address on a server, since each
 * connection comes from another port.
 */
static struct phrase party_of(struct json_object *event)
{
	struct phrase party = text_format("%s %s %s", doc_text(event, "side"),
					  doc_text_or(event, "xprt", "-"),
					  doc_text_or(event, "peer", "-"));
	char *port = strrchr(party.text, ':');

	if (port)
		*port = '\0';
	return party;
}

static const char *address_of(const char *party)
{
	return strrchr(party, ' ') + 1;
}

static void report_poison(struct doctor *doctor, struct json_object *event, const char *party,
			  int64_t losses)
{
	doctor_report(doctor, FINDING, "poison-call",
		      text_format("One %s, has broken %lld connections with %s.",
				  history_call(event).text, (long long)losses, address_of(party)),
		      text_format("Its cause is in 'rpcrdmactl history', on this side or the other. Rule out an MTU mismatch with 'rpcrdmactl doctor SERVER' on the client. To let such a call fail with EIO, set xprtrdma's poison_limit."));
}

static void report_storm(struct doctor *doctor, struct json_object *loss, const char *party,
			 int64_t losses)
{
	const char *cause = doc_text_or(loss, "cause", "FLUSHED");

	doctor_report(doctor, FINDING, "reconnect-storm",
		      text_format("%lld connections in a row with %s were lost lately, the last to %s (%s).",
				  (long long)losses, address_of(party), cause, cause_words(cause)),
		      advice_for(cause, operation_find(doc_text(loss, "operation")),
				 records_side(loss)).next_step);
}

static void keep(struct json_object *tally, const char *key, struct json_object *event)
{
	json_object_object_add(tally, key, json_object_get(event));
}

static double last_time(struct json_object *event)
{
	return doc_real(event, doc_get(event, "last") ? "last" : "time");
}

/* One entry may stand for the repeats of a whole day. */
static u32 count_since(struct json_object *event, double since)
{
	double first = doc_real(event, "time"), last = last_time(event);
	double share = first < since && first < last ? (last - since) / (last - first) : 1;

	return max(doc_real(event, "count") * max(share, 0), 1);
}

/* The module only counts the rest of a storm, in one entry. */
static void count_repeats(struct json_object *tally, struct json_object *event, double since)
{
	if (last_time(event) - doc_real(event, "time") < TOGETHER_S)
		return;
	doc_set_number(tally, "losses", doc_number(tally, "losses") + count_since(event, since) - 1);
	keep(tally, "loss", event);
}

/* Connections that fall together, as with nconnect, count once: a storm takes reconnects. */
static void count_loss(struct json_object *tally, struct json_object *event)
{
	const char *xid = doc_text(event, "xid");
	int64_t strikes;

	if (doc_number(tally, "down"))
		return;
	doc_set_flag(tally, "down", true);
	doc_set_number(tally, "losses", doc_number(tally, "losses") + 1);
	keep(tally, "loss", event);
	if (!xid)
		return;
	strikes = doc_number(doc_get(tally, "xids"), xid) + 1;
	doc_set_number(doc_get(tally, "xids"), xid, strikes);
	if (strikes >= POISON_LOSSES && strikes > doc_number(tally, "strikes")) {
		doc_set_number(tally, "strikes", strikes);
		keep(tally, "poison", event);
	}
}

static void count_event(struct json_object *tallies, struct json_object *event, double since)
{
	const char *kind = doc_text(event, "event");
	struct phrase party = party_of(event);
	struct json_object *tally = doc_get(tallies, party.text);

	if (!tally) {
		tally = doc_add_object(tallies, party.text);
		doc_add_object(tally, "xids");
	}
	if (text_is(kind, "connected")) {
		doc_set_flag(tally, "down", false);
	} else if (text_is(kind, "lost")) {
		count_loss(tally, event);
		count_repeats(tally, event, since);
	} else if (text_is(kind, "poison")) {
		doc_set_number(tally, "strikes", doc_number(event, "strikes"));
		keep(tally, "poison", event);
	}
}

static void check_outage(struct doctor *doctor, struct json_object *row)
{
	const char *cause = doc_text_or(row, "last_cause", "NO_ANSWER");
	const char *bound = cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND);
	/* A link that has credits has moved on, and only those calls wait. */
	bool turned_back = doc_number(row, "bound_calls") &&
			   (text_is(cause, bound) || doc_number(row, "credits"));

	if (doc_number(row, "rdma_calls"))
		doctor_report(doctor, FINDING, "calls-bound", status_waiting_for_rdma(row),
			      text_format("Mend an RDMA rail. Or let those that change files move now with 'rpcrdmactl rail add SERVER ALTERNATE --tcp --unsafe-resend': one can then undo a later write, truncation, removal or rename, or run twice and report a false error."));
	/* A reconnect that goes well takes less. */
	if (doc_number(row, "outage_ms") < 2000 && !turned_back)
		return;
	if (doc_number(row, "bound_calls"))
		doctor_report(doctor, FINDING, "calls-bound", status_waiting(row),
			      advice_for(bound, RPCRDMA_OP_NONE, SIDE_CLIENT).next_step);
	if (turned_back)
		return;
	doctor_report(doctor, FINDING, "outage",
		      text_format("Calls have waited %s for a connection to %s: %s (%s).",
				  text_duration(doc_number(row, "outage_ms")).text,
				  doc_text_or(row, "peer", "-"), cause, cause_words(cause)),
		      advice_for(cause, RPCRDMA_OP_NONE, SIDE_CLIENT).next_step);
}

/* A storm over many links leaves few losses of each in the history, which is of limited length. */
static bool check_total(struct doctor *doctor, enum side side, double since)
{
	struct json_object *by_cause = doc_new(), *event;
	const char *commonest = NULL;
	double total = 0;

	doc_for_each(event, doctor->history) {
		const char *cause = doc_text_or(event, "cause", "FLUSHED");
		u32 count = count_since(event, since);

		if (records_side(event) != side || last_time(event) < since ||
		    !text_is(doc_text(event, "event"), "lost"))
			continue;
		total += count;
		doc_set_number(by_cause, cause, doc_number(by_cause, cause) + count);
		if (!commonest || doc_number(by_cause, cause) > doc_number(by_cause, commonest))
			commonest = cause;
	}
	if (total >= MASS_LOSSES)
		doctor_report(doctor, FINDING, "reconnect-storm",
			      text_format("At least %.0f connections were lost lately, most of them to %s (%s).",
					  total, commonest, cause_words(commonest)),
			      advice_for(commonest, RPCRDMA_OP_NONE, side).next_step);
	json_object_put(by_cause);
	return total >= MASS_LOSSES;
}

void check_history(struct doctor *doctor)
{
	struct json_object *tallies = doc_new(), *record;
	double since[SIDE_SERVER + 1] = {};
	bool has_storm[SIDE_SERVER + 1] = {};
	const struct lh_entry *party;

	for_each_side(side) {
		since[side] = records_time(doctor->options->root, side) - LATELY_S;
		has_storm[side] = check_total(doctor, side, since[side]);
	}
	doc_for_each(record, doctor->history)
		if (last_time(record) >= since[records_side(record)])
			count_event(tallies, record, since[records_side(record)]);
	doc_for_each_member(party, tallies) {
		struct json_object *tally = member_value(party);

		if (doc_get(tally, "poison"))
			report_poison(doctor, doc_get(tally, "poison"), member_key(party),
				      doc_number(tally, "strikes"));
		if (doc_number(tally, "losses") >= STORM_LOSSES &&
		    !has_storm[records_side(doc_get(tally, "loss"))])
			report_storm(doctor, doc_get(tally, "loss"), member_key(party),
				     doc_number(tally, "losses"));
	}
	json_object_put(tallies);
	doc_for_each(record, doctor->status)
		check_outage(doctor, record);
}
