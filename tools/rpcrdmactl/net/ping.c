// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl ping: small NULL calls, then ones that fill a packet, then ones whose replies do.
 */
#include <rpcrdma/wire.h>

#include "base/deadline.h"
#include "base/doc.h"
#include "null.h"
#include "ping.h"

#define PATIENCE_S 5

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

static int64_t call(struct session *session, enum direction large, unsigned int size,
		    const struct options *options)
{
	return session_call(session, large, size, step_deadline(options));
}

static bool call_series(struct json_object *doc, struct session *session, enum direction large,
			unsigned int size, const struct options *options)
{
	struct json_object *series;
	int64_t least = INT64_MAX, most = 0, sum = 0;
	unsigned int answered;

	for (answered = 0; answered < options->count; answered++) {
		int64_t us = call(session, large, size, options);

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
	doc_set_number(series, "sent", min(answered + 1, options->count));
	doc_set_number(series, "answered", answered);
	if (answered) {
		doc_set_number(doc, "credits", session->credits);
		doc_set_number(series, "reply_bytes", session->reply_size);
		doc_set_thousandths(series, "min_ms", least);
		doc_set_thousandths(series, "avg_ms", sum / answered);
		doc_set_thousandths(series, "max_ms", most);
	}
	if (answered < options->count)
		note_session_failure(doc, session, "call",
				     text_format("a call %s %u bytes failed", large == TO_CLIENT ?
						 "for a reply of" : "of", size).text);
	return answered == options->count;
}

static void ping(struct json_object *doc, const struct target *target,
		 const struct options *options)
{
	int64_t start = clock_us();
	struct session session;
	bool open = session_open_target(&session, target, step_deadline(options));
	unsigned int large = options->size ?: session_full_size(&session);

	doc_set_text(doc, "peer", address_text(&session.server).text);
	doc_set_text(doc, "device", session.device);
	if (open) {
		doc_set_thousandths(doc, "connect_ms", clock_us() - start);
		note_terms(doc, &session);
		if (call_series(doc, &session, TO_SERVER, SESSION_SMALL_CALL, options) &&
		    call_series(doc, &session, TO_SERVER, large + rpcrdma_pad(large), options) &&
		    call(&session, TO_CLIENT, SESSION_SAFE_SIZE, options) >= 0)
			call_series(doc, &session, TO_CLIENT, session_full_size(&session), options);
	} else {
		note_session_failure(doc, &session, "connect", "cannot connect");
	}
	session_close(&session);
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
	struct json_object *doc = doc_new();
	const char *unresolved;
	struct target target;
	bool healthy;

	target_parse(&target, options);
	doc_set_text(doc, "server", text_escape(target.host).text);
	doc_add_list(doc, "calls");
	unresolved = target_resolve(&target, step_deadline(options));
	if (unresolved)
		note_failure(doc, "name", NULL, unresolved);
	else
		ping(doc, &target, options);
	healthy = !doc_get(doc, "failure");
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, print_result);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
