// SPDX-License-Identifier: GPL-2.0
/*
 * The module's limits on log lines, and the summary of what they left out.
 */
#include <linux/inet.h>
#include <linux/workqueue.h>
#include <rpcrdma/log.h>

/* With the spare line and the summary, a period has ten lines at most. */
#define RPCRDMA_LOG_REPEATS	6
#define RPCRDMA_LOG_NOVELTIES	8
/* Further peers share one more limit. */
#define RPCRDMA_LOG_PEERS	16

struct rpcrdma_log_limit {
	struct sockaddr_in6 peer;	/* or a shorter address */
	unsigned long ends_at;
	u32 written;			/* zero while the limit is free */
	bool owes_recovery;		/* the last line written told of a failure */
	bool used_spare;		/* a line that @written does not count */
	unsigned long kinds;		/* of the lines written */
	DECLARE_BITMAP(causes, RPCRDMA_CAUSE_INDEXES);

	/* Of the lines left out. */
	u32 events;
	u32 losses;
	u32 last_cause;
	bool recovered;
};

static struct {
	spinlock_t lock;		/* guards the limits */
	struct rpcrdma_log_limit limits[RPCRDMA_LOG_PEERS + 1];
	struct delayed_work summary;
} rpcrdma_log_state;

static struct rpcrdma_log_limit *rpcrdma_log_shared_limit(void)
{
	return &rpcrdma_log_state.limits[RPCRDMA_LOG_PEERS];
}

static struct rpcrdma_log_limit *rpcrdma_log_find_limit(const struct sockaddr *peer)
{
	struct rpcrdma_log_limit *limit, *spare = rpcrdma_log_shared_limit();

	lockdep_assert_held(&rpcrdma_log_state.lock);
	for (limit = rpcrdma_log_state.limits; limit < rpcrdma_log_shared_limit(); limit++) {
		if (!limit->written)
			spare = limit;
		else if (rpc_cmp_addr((struct sockaddr *)&limit->peer, peer))
			return limit;
	}
	return spare;
}

/*
 * Returns true if @event gets a line of its own. A failure needs room for its recovery too. Neither
 * may take the spare line, which is kept for what explains them, such as the call that is to blame.
 */
static bool rpcrdma_log_spend(struct rpcrdma_log_limit *limit, const struct rpcrdma_event *event)
{
	bool recovery = event->kind == RPCRDMA_EVENT_CONNECTED;
	bool failure = event->kind == RPCRDMA_EVENT_LOST || event->kind == RPCRDMA_EVENT_FAILED;
	bool owes_recovery = failure || (limit->owes_recovery && !recovery);
	u32 cause = rpcrdma_cause_index(&event->cause);
	bool novel = !test_bit(event->kind, &limit->kinds) || !test_bit(cause, limit->causes);
	u32 spent = limit->written + owes_recovery;
	bool spare = novel && !recovery && !failure && !limit->used_spare &&
		     spent >= RPCRDMA_LOG_REPEATS;

	if (recovery || failure)
		limit->recovered = recovery;
	if (spare || spent < (novel ? RPCRDMA_LOG_NOVELTIES : RPCRDMA_LOG_REPEATS) ||
	    (recovery && limit->owes_recovery)) {
		limit->written += !spare;
		limit->used_spare |= spare;
		limit->owes_recovery = owes_recovery;
		__set_bit(event->kind, &limit->kinds);
		__set_bit(cause, limit->causes);
		return true;
	}
	limit->events++;
	limit->losses += event->kind == RPCRDMA_EVENT_LOST;
	if (event->cause.reason)
		limit->last_cause = cause;
	return false;
}

static bool rpcrdma_log_admit(const struct rpcrdma_event *event)
{
	struct rpcrdma_log_limit *limit;
	bool admitted;

	spin_lock(&rpcrdma_log_state.lock);
	limit = rpcrdma_log_find_limit(&event->identity.peer.any);
	if (!limit->written) {
		limit->peer = event->identity.peer.largest;
		limit->ends_at = jiffies + RPCRDMA_LOG_PERIOD_S * HZ;
		queue_delayed_work(system_power_efficient_wq, &rpcrdma_log_state.summary, HZ);
	}
	admitted = rpcrdma_log_spend(limit, event);
	spin_unlock(&rpcrdma_log_state.lock);
	return admitted;
}

/* Returns false if the line was only counted. */
bool rpcrdma_log(const struct rpcrdma_event *event, const char *format, ...)
{
	const struct rpcrdma_identity *identity = &event->identity;
	const char *via = identity->is_tcp ? "TCP" : identity->device;
	struct va_format message = { .fmt = format };
	va_list arguments;
	char qp[16] = "";

	if (!rpcrdma_log_admit(event))
		return false;
	if (identity->qp)
		snprintf(qp, sizeof(qp), ", QP %u", identity->qp);
	va_start(arguments, format);
	message.va = &arguments;
	pr_warn("%pISpc%s%s%s: %pV\n", &identity->peer, *via ? " via " : "", via, qp, &message);
	va_end(arguments);
	return true;
}

static void rpcrdma_log_sum_up(const struct rpcrdma_log_limit *limit, bool shared)
{
	char who[INET6_ADDRSTRLEN] = "other peers";

	if (!shared)
		snprintf(who, sizeof(who), "%pISc", &limit->peer);
	pr_warn("%s: %u more event%s in %u s, of them %u lost connection%s%s%s%s\n", who,
		limit->events, limit->events == 1 ? "" : "s", RPCRDMA_LOG_PERIOD_S,
		limit->losses, limit->losses == 1 ? "" : "s",
		limit->last_cause ? "; the last cause was " : "",
		limit->last_cause ? rpcrdma_cause_index_name(limit->last_cause) : "",
		limit->recovered && !shared ? "; now connected" : "");
}

/* Frees the limits that are due, or all of them. Returns true if any is left in use. */
static bool rpcrdma_log_end_periods(bool all)
{
	struct rpcrdma_log_limit *limit;
	bool in_use = false;

	for (limit = rpcrdma_log_state.limits; limit <= rpcrdma_log_shared_limit(); limit++) {
		struct rpcrdma_log_limit ended = {};

		spin_lock(&rpcrdma_log_state.lock);
		if (all || time_after_eq(jiffies, limit->ends_at))
			swap(ended, *limit);
		in_use |= limit->written > 0;
		spin_unlock(&rpcrdma_log_state.lock);
		if (ended.events)
			rpcrdma_log_sum_up(&ended, limit == rpcrdma_log_shared_limit());
	}
	return in_use;
}

static void rpcrdma_log_work(struct work_struct *work)
{
	if (rpcrdma_log_end_periods(false))
		queue_delayed_work(system_power_efficient_wq, &rpcrdma_log_state.summary, HZ);
}

void rpcrdma_log_open(void)
{
	spin_lock_init(&rpcrdma_log_state.lock);
	INIT_DELAYED_WORK(&rpcrdma_log_state.summary, rpcrdma_log_work);
}

void rpcrdma_log_close(void)
{
	cancel_delayed_work_sync(&rpcrdma_log_state.summary);
	rpcrdma_log_end_periods(true);
}
