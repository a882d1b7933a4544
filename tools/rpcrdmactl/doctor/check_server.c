// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's check of the way to a server: it connects, and sends ever larger calls.
 */
#include <rpcrdma/cm_event.h>

#include "base/deadline.h"
#include "causes/advice.h"
#include "net/null.h"
#include "net/route.h"
#include "rails/specs.h"
#include "checks.h"

#define NAME_MS		3000
/* Longer than the three seconds that ARP takes to give up. */
#define CONNECT_MS	4000
#define OTHER_PORT_MS	1500
#define CALL_MS		2500

#define SMALLEST_MTU		256U
#define EARLY_RDMA_PORT		2050U

static bool answers(const struct doctor *doctor, const union address *server, int wait_ms)
{
	int64_t deadline = deadline_within(doctor->deadline, wait_ms);
	struct session session;
	bool answered = session_open(&session, server, &doctor->target.from, deadline) &&
			session_call(&session, TO_SERVER, SESSION_SMALL_CALL, deadline) >= 0;

	session_close(&session);
	return answered;
}

static bool report_if_on(struct doctor *doctor, const struct session *refused, unsigned int port)
{
	unsigned int given = ntohs(refused->server.v4.sin_port);
	union address other = refused->server;

	address_set_port(&other, port);
	if (port == given || !answers(doctor, &other, OTHER_PORT_MS))
		return false;
	doctor_report(doctor, FINDING, "wrong-port",
		      text_format("%s serves RDMA on port %u, not on %u.",
				  address_host(&other).text, port, given),
		      text_format("Mount with port=%u.", port));
	return true;
}

static void diagnose_refusal(struct doctor *doctor, const struct session *session)
{
	for (const unsigned int *port = doctor->listeners; *port; port++)
		if (report_if_on(doctor, session, *port))
			return;
	/* iWARP shares TCP's ports, so on 2049 we would only upset nfsd's TCP listener. */
	if (report_if_on(doctor, session, DEFAULT_PORT) ||
	    report_if_on(doctor, session, EARLY_RDMA_PORT) ||
	    (!session->iwarp && report_if_on(doctor, session, NFS_TCP_PORT)))
		return;
	doctor_report(doctor, FINDING, "no-listener",
		      text_format("Nothing listens for RDMA at %s, nor on the usual ports.",
				  address_text(&session->server).text),
		      advice_for(cause_reason_name(RPCRDMA_CAUSE_NO_LISTENER), RPCRDMA_OP_NONE,
				 SIDE_CLIENT).next_step);
}

static void report_wrong_interface(struct doctor *doctor, const union address *server,
				   const char *interface)
{
	struct phrase summary = text_format("The route to %s leaves by %s, which has no RDMA device. There is",
					    address_host(server).text, interface);

	for_each_port(port, &doctor->ports)
		text_append(&summary, "%s %s", port == doctor->ports.all ? "" : ",",
			    port_name(port).text);
	text_append(&summary, ".");
	doctor_report(doctor, FINDING, "wrong-interface", summary,
		      text_format("Use the server's address on the RDMA network, or mend the route. For Soft-RoCE: rdma link add NAME type rxe netdev %s",
				  interface));
}

static void report_mtu(struct doctor *doctor, const struct session *session, struct phrase evidence)
{
	struct phrase interface = route_interface(&session->server, &session->from);

	text_append(&evidence, " The path MTU from here is %u.", session->mtu);
	doctor_report(doctor, FINDING, "mtu-mismatch", evidence,
		      text_format("Give %s, the server's interface and every switch between them the same MTU; 'ip link set %s mtu 1500' suits any Ethernet.",
				  interface.text, interface.text));
}

static void report_other(struct doctor *doctor, const struct session *session, const char *id,
			 const char *what)
{
	const char *cause = rpcrdma_cause_meaning(&session->cause).name;

	doctor_report(doctor, FINDING, id,
		      text_format("%s %s failed: %s.", what, address_text(&session->server).text,
				  session_failure(session).text),
		      advice_for(cause, RPCRDMA_OP_NONE, SIDE_CLIENT).next_step);
}

/* Did the libraries fail for want of what user space needs, whatever the kernel could do? */
static bool is_own_fault(const struct session *session)
{
	return session->failed_call && session->cause.reason != RPCRDMA_CAUSE_NO_ROUTE &&
	       !(session->cause.reason == RPCRDMA_CAUSE_NO_DEVICE &&
		 text_is(session->failed_call, "rdma_resolve_addr"));
}

static void diagnose_connect(struct doctor *doctor, const struct session *session)
{
	struct phrase server = address_host(&session->server);
	struct phrase interface = route_interface(&session->server, &session->from);
	enum rpcrdma_reason reason = session->cause.reason;

	if (reason == RPCRDMA_CAUSE_NO_LISTENER)
		diagnose_refusal(doctor, session);
	else if (reason == RPCRDMA_CAUSE_REJECTED && session->cause.error == RPCRDMA_REJ_INVALID_MTU)
		report_mtu(doctor, session, text_format("%s rejects our MTU.", server.text));
	else if (is_own_fault(session))
		doctor_report(doctor, FINDING, "cannot-test",
			      text_format("RDMA cannot be used from user space: %s: %s.",
					  session->failed_call, strerror(-session->cause.error)),
			      text_format("Run 'modprobe -a rdma_ucm ib_uverbs', install the verbs providers (ibverbs-providers), and check 'ulimit -l'. Mounts need none of these."));
	else if (!*interface.text)
		doctor_report(doctor, FINDING, "no-route",
			      text_format("There is no IP route to %s.", server.text),
			      text_format("Check the address, and that the RDMA interface is up and has an address on the server's network."));
	else if (reason == RPCRDMA_CAUSE_NO_DEVICE)
		report_wrong_interface(doctor, &session->server, interface.text);
	else if (reason == RPCRDMA_CAUSE_NO_ANSWER || reason == RPCRDMA_CAUSE_NO_ROUTE)
		doctor_report(doctor, FINDING, "no-answer",
			      text_format("%s does not answer %s on %s.", server.text,
					  *session->device ? "a request to connect" :
							     "address resolution", interface.text),
			      text_format("Check that the server is up, has an RDMA device on that address ('rpcrdmactl doctor' there) and has idle nfsd threads, and that no firewall drops RDMA; RoCE uses UDP port 4791."));
	else
		report_other(doctor, session, "cannot-connect", "Connecting to");
}

/* A server that cannot transmit a reply hangs up. */
static bool went_unanswered(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_NO_ANSWER ||
	       cause->reason == RPCRDMA_CAUSE_DISCONNECTED ||
	       cause->reason == RPCRDMA_CAUSE_FLUSHED ||
	       (cause->reason == RPCRDMA_CAUSE_COMPLETION && cause->status == IBV_WC_RETRY_EXC_ERR);
}

static bool passes(const struct doctor *doctor, struct session *session, enum direction large,
		   unsigned int size)
{
	return session_call(session, large, size, deadline_within(doctor->deadline, CALL_MS)) >= 0;
}

/* A new connection tells a size that cannot pass from a server that is slow or has just died. */
static bool size_is_to_blame(const struct doctor *doctor, const union address *server,
			     enum direction large, unsigned int size)
{
	struct session again;
	bool blamed = session_open(&again, server, &doctor->target.from,
				   deadline_within(doctor->deadline, CONNECT_MS)) &&
		      passes(doctor, &again, TO_SERVER, SESSION_SMALL_CALL) &&
		      !passes(doctor, &again, large, size) && deadline_left_ms(doctor->deadline);

	session_close(&again);
	return blamed;
}

static void diagnose_call(struct doctor *doctor, const struct session *session,
			  enum direction large, unsigned int size)
{
	struct phrase server = address_text(&session->server);

	if (size > SESSION_SMALL_CALL && session->mtu && went_unanswered(&session->cause) &&
	    size_is_to_blame(doctor, &session->server, large, size))
		report_mtu(doctor, session,
			   text_format("%s answers small calls, but %s of %u bytes never arrive.",
				       server.text, large == TO_SERVER ? "calls" : "its replies",
				       size));
	else if (session->cause.reason == RPCRDMA_CAUSE_NO_ANSWER &&
		 !deadline_left_ms(doctor->deadline))
		doctor_report(doctor, FINDING, "unfinished",
			      text_format("%s is too slow for every size of call to be tried in time.",
					  server.text),
			      text_format("Run 'rpcrdmactl ping %s', which waits longer. Look on the server for busy nfsd threads, and on the path for packet loss.",
					  server.text));
	else if (session->cause.reason == RPCRDMA_CAUSE_NO_ANSWER)
		doctor_report(doctor, FINDING, "no-reply",
			      text_format("%s accepts a connection, but does not answer a NULL call.",
					  server.text),
			      text_format("Look on the server for blocked nfsd threads and a slow disk, and on the path for packet loss."));
	else
		report_other(doctor, session, "call-failed", "A NULL call to");
}

/* Doubles @size up to a full packet. */
static bool check_sizes(struct doctor *doctor, struct session *session, enum direction large,
			unsigned int size)
{
	for (; size <= session_full_size(session); size = max(2 * size, SMALLEST_MTU)) {
		if (passes(doctor, session, large, size))
			continue;
		session_close(session);
		if (large == TO_SERVER || !session_declined(session, size))
			diagnose_call(doctor, session, large, size);
		return false;
	}
	return true;
}

static void check_calls(struct doctor *doctor, struct session *session)
{
	if (check_sizes(doctor, session, TO_SERVER, SESSION_SMALL_CALL))
		check_sizes(doctor, session, TO_CLIENT, SESSION_SAFE_SIZE);
}

void check_server(struct doctor *doctor, struct target *target)
{
	const char *unresolved = target_resolve(target, deadline_within(doctor->deadline, NAME_MS));
	struct session session;
	bool open, reached;

	if (unresolved) {
		check_ports(doctor);
		doctor_report(doctor, FINDING, "unknown-name",
			      text_format("%s has no address: %s.", text_escape(target->host).text,
					  unresolved),
			      text_format("Check the spelling and the name service, or give the server's address."));
		return;
	}
	open = session_open_target(&session, target, deadline_within(doctor->deadline, CONNECT_MS));
	doc_set_text(doctor->doc, "server", address_text(&session.server).text);
	doctor->rdma_answers = open;
	reached = open || session.was_rejected || session.cause.reason == RPCRDMA_CAUSE_NO_LISTENER;

	/* A port that is down explains an unreached server better than the symptom does. */
	doctor->unreached = reached ? NULL : &session.server;
	if (!check_ports(doctor) || reached) {
		if (open)
			check_calls(doctor, &session);
		else
			diagnose_connect(doctor, &session);
	}
	doctor->unreached = NULL;
	session_close(&session);
}
