// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl ping: small NULL calls, then ones that fill a packet, then ones whose replies do.
 */
#include <rpcrdma/wire.h>

#include "base/child.h"
#include "base/deadline.h"
#include "null.h"
#include "ping.h"

#define PATIENCE_S	5
#define CALLS		3
/* Beyond a step's own wait. It takes a stuck driver to use this up. */
#define GRACE_MS	3000

struct pinger {
	const struct options *options;
	struct target target;
	struct json_object *doc;
	int channel;		/* in the child, to its parent */
	int64_t published_at;
};

static int64_t step_deadline(const struct options *options)
{
	return deadline_in((options->timeout_s ?: PATIENCE_S) * 1000);
}

static void note_terms(struct json_object *doc, const struct session *session)
{
	if (session->mtu)
		doc_set_number(doc, "mtu", session->mtu);
	doc_set_number(doc, "inline_send", session->agreed.send_size);
	doc_set_number(doc, "inline_receive", session->agreed.receive_size);
	doc_set_flag(doc, "remote_invalidation", session->offers_invalidation);
}

static void note_failure(struct json_object *doc, const char *stage, const char *cause,
			 const char *message)
{
	struct json_object *failure = doc_add_object(doc, "failure");

	doc_set_text(failure, "stage", stage);
	doc_set_text(failure, "cause", cause);
	doc_set_text(failure, "message", message);
}

static void note_session_failure(struct json_object *doc, const struct session *session,
				 const char *stage, const char *what)
{
	note_failure(doc, stage, rpcrdma_cause_meaning(&session->cause).name,
		     text_format("%s: %s", what, session_failure(session).text).text);
}

/* Shows the parent that the child lives. */
static void begin_step(struct pinger *pinger)
{
	if (clock_us() - pinger->published_at < GRACE_MS * 1000 / 3)
		return;
	child_publish(pinger->channel, pinger->doc);
	pinger->published_at = clock_us();
}

static int64_t call(struct pinger *pinger, struct session *session, enum direction large,
		    unsigned int size)
{
	begin_step(pinger);
	return session_call(session, large, size, step_deadline(pinger->options));
}

static bool call_series(struct pinger *pinger, struct session *session, enum direction large,
			unsigned int size)
{
	unsigned int count = pinger->options->count ?: CALLS;
	struct json_object *doc = pinger->doc;
	struct json_object *series;
	int64_t least = INT64_MAX, most = 0, sum = 0;
	unsigned int answered;

	for (answered = 0; answered < count; answered++) {
		int64_t us = call(pinger, session, large, size);

		if (us < 0)
			break;
		least = min(least, us);
		most = max(most, us);
		sum += us;
	}
	if (!answered && large == TO_CLIENT && session_declined(session, size))
		return false;
	series = doc_append_object(doc_get(doc, "calls"));
	doc_set_number(series, "bytes", session->call_size);
	doc_set_flag(series, "inline", session->call_size <= session->agreed.send_size);
	doc_set_number(series, "sent", min(answered + 1, count));
	doc_set_number(series, "answered", answered);
	if (answered) {
		doc_set_number(doc, "credits", session->credits);
		doc_set_number(series, "reply_bytes", session->reply_size);
		doc_set_thousandths(series, "min_ms", least);
		doc_set_thousandths(series, "avg_ms", sum / answered);
		doc_set_thousandths(series, "max_ms", most);
	}
	if (answered < count)
		note_session_failure(doc, session, "call",
				     text_format("a call %s %u bytes failed", large == TO_CLIENT ?
						 "for a reply of" : "of", size).text);
	return answered == count;
}

static void ping(struct pinger *pinger)
{
	struct json_object *doc = pinger->doc;
	int64_t start = clock_us();
	struct session session;
	bool open = session_open_target(&session, &pinger->target, step_deadline(pinger->options));
	unsigned int large = pinger->options->size ?: session_full_size(&session);

	doc_set_text(doc, "peer", address_text(&session.server).text);
	doc_set_text(doc, "device", session.device);
	if (open) {
		doc_set_thousandths(doc, "connect_ms", clock_us() - start);
		note_terms(doc, &session);
		if (call_series(pinger, &session, TO_SERVER, SESSION_SMALL_CALL) &&
		    call_series(pinger, &session, TO_SERVER, large + rpcrdma_pad(large)) &&
		    call(pinger, &session, TO_CLIENT, SESSION_SAFE_SIZE) >= 0)
			call_series(pinger, &session, TO_CLIENT, session_full_size(&session));
	} else {
		note_session_failure(doc, &session, "connect", "cannot connect");
	}
	child_publish(pinger->channel, doc);
	session_close(&session);
}

static void work(void *context, int channel)
{
	struct pinger *pinger = context;
	const char *unresolved = target_resolve(&pinger->target, step_deadline(pinger->options));

	pinger->channel = channel;
	begin_step(pinger);
	if (unresolved)
		note_failure(pinger->doc, "name", NULL, unresolved);
	else
		ping(pinger);
	doc_set_flag(pinger->doc, "healthy", !doc_get(pinger->doc, "failure"));
}

static int64_t renew_deadline(void *context)
{
	const struct pinger *pinger = context;

	return step_deadline(pinger->options) + GRACE_MS * 1000;
}

static void print_terms(struct json_object *doc)
{
	printf("Connected to %s via %s in %s ms\n", doc_text(doc, "peer"), doc_text(doc, "device"),
	       doc_text(doc, "connect_ms"));
	printf("  inline sizes:        %s to the server, %s from it\n",
	       doc_text(doc, "inline_send"), doc_text(doc, "inline_receive"));
	printf("  remote invalidation: %s\n",
	       doc_number(doc, "remote_invalidation") ? "offered" : "not offered");
	printf("  path MTU:            %s\n", doc_text_or(doc, "mtu", "-"));
	printf("  credits:             %s\n", doc_text_or(doc, "credits", "-"));
}

static void print_result(struct json_object *doc)
{
	struct json_object *failure = doc_get(doc, "failure"), *series;

	if (doc_get(doc, "connect_ms"))
		print_terms(doc);
	doc_for_each(series, doc_get(doc, "calls")) {
		printf("NULL of %s bytes%s: %s of %s answered", doc_text(series, "bytes"),
		       doc_number(series, "inline") ? "" : " by RDMA Read",
		       doc_text(series, "answered"), doc_text(series, "sent"));
		if (doc_number(series, "answered"))
			printf(" with %s bytes, min/avg/max %s/%s/%s ms",
			       doc_text(series, "reply_bytes"), doc_text(series, "min_ms"),
			       doc_text(series, "avg_ms"), doc_text(series, "max_ms"));
		putchar('\n');
	}
	if (failure)
		printf("%s: %s\n'rpcrdmactl doctor %s' may find out why.\n",
		       doc_text_or(doc, "peer", doc_text(doc, "server")),
		       doc_text(failure, "message"),
		       doc_text_or(doc, "peer", doc_text(doc, "server")));
}

int ping_run(const struct options *options)
{
	struct pinger pinger = { .options = options, .doc = doc_new() };
	bool healthy;

	target_parse(&pinger.target, options);
	doc_set_text(pinger.doc, "server", text_escape(pinger.target.host).text);
	doc_add_list(pinger.doc, "calls");
	child_run(&(struct child){ &pinger.doc, work, renew_deadline, &pinger }, renew_deadline(&pinger));
	if (!doc_get(pinger.doc, "healthy") && !doc_get(pinger.doc, "failure"))
		note_failure(pinger.doc, "driver", NULL,
			     "this machine's RDMA driver does not return; read the kernel log");
	healthy = !doc_get(pinger.doc, "failure");
	doc_set_flag(pinger.doc, "healthy", healthy);
	doc_finish(pinger.doc, options->json, print_result);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
