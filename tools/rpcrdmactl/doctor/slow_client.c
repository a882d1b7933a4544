// SPDX-License-Identifier: GPL-2.0
/*
 * What a client's times show: the network, too few credits, or the server.
 *
 * A deep queue makes calls slow on the best of servers, so each limit grows with what is in flight.
 */
#include "slow_client.h"

#define SLOW_US			10000.0
/* No call of an RDMA path is slower, however it is queued, unless data fills the path. */
#define SLOW_PATH_US		8192.0
/* For each call in flight, and for each byte: 16 MB/s. */
#define CALL_ALLOWANCE_US	5000.0
#define BYTE_ALLOWANCE_US	0.0625
#define MOST_PATH_ALLOWANCE_US	500000.0
#define MOST_ALLOWANCE_US	2000000.0
/* With more in flight, the bandwidth is the limit, and further credits would only queue. */
#define FULL_PIPE_BYTES		(1 << 20)

struct load {
	struct phrase name;
	double wait, round_trip, path, least_path;
	double calls, bytes;		/* in flight, on average */
};

static struct load load_of(const struct peer *peer)
{
	const struct stats *stats = &peer->stats;
	bool has_timed = stats_count(stats, RPCRDMA_PHASE_PATH);
	struct load load = {
		.name = records_host(peer->row),
		.wait = stats_mean(stats, RPCRDMA_PHASE_WAIT),
		.round_trip = stats_mean(stats, RPCRDMA_PHASE_ROUND_TRIP),
		.path = has_timed ? stats_mean(stats, RPCRDMA_PHASE_PATH) : peer->last_path_us,
		.least_path = has_timed ? stats_percentile(stats, RPCRDMA_PHASE_PATH, 0) :
					  peer->last_path_us,
		.calls = (double)stats->phases[RPCRDMA_PHASE_ROUND_TRIP].sum_us / max(peer->us, 1),
	};

	load.bytes = load.calls * ((double)stats->bytes_sent + stats->bytes_received) /
		     max(stats_calls(stats), 1);
	if (doc_get(peer->row, "mounts"))
		text_append(&load.name, " (%.200s)", doc_join(doc_get(peer->row, "mounts")).text);
	return load;
}

static struct phrase describe(const struct load *load)
{
	struct phrase words = text_format("Calls to %s wait %s to be sent, and then take %s.",
					  load->name.text, text_latency(load->wait).text,
					  text_latency(load->round_trip).text);

	if (load->path)
		text_append(&words, " The path's own round trip is %s.", text_latency(load->path).text);
	return words;
}

/* Even its quickest, or else lost packets make the mean. */
static bool blames_network(const struct load *load)
{
	double allowance = min(load->bytes * BYTE_ALLOWANCE_US, MOST_PATH_ALLOWANCE_US);

	return 2 * load->path >= load->round_trip &&
	       (load->least_path >= SLOW_PATH_US + allowance ||
		load->path >= 10 * SLOW_US + load->calls * CALL_ALLOWANCE_US + load->bytes * BYTE_ALLOWANCE_US);
}

static bool blames_server(const struct load *load, const struct stats *stats)
{
	double allowance = load->calls * CALL_ALLOWANCE_US + 2 * load->bytes * BYTE_ALLOWANCE_US;

	return stats->phases[RPCRDMA_PHASE_ROUND_TRIP].sum_us >= DOCTOR_LEAST_SUM_US &&
	       load->round_trip - load->path >= 2 * SLOW_US + min(allowance, MOST_ALLOWANCE_US);
}

static bool blames_credits(const struct load *load, const struct peer *peer)
{
	return load->wait >= max(SLOW_US, 2 * load->round_trip) && load->round_trip < 2 * SLOW_US &&
	       load->bytes < FULL_PIPE_BYTES && peer->credits && 2 * load->calls >= peer->credits;
}

static void judge(struct doctor *doctor, const struct peer *peer)
{
	static const char ask_server[] =
		"Run 'rpcrdmactl doctor' on the server. It tells the disk from too few threads and from one client that takes it all.";
	struct load load = load_of(peer);
	struct phrase summary = describe(&load);

	if (stats_calls(&peer->stats) && blames_network(&load)) {
		doctor_report(doctor, FINDING, "slow-network", summary,
			      text_format("The network is slow, not the server. Look along the path for congestion, lost packets and a low link rate; 'rpcrdmactl ping' times it without a mount."));
	} else if (peer->oldest_ms >= DOCTOR_STUCK_MS) {
		/* A path that is silent for so long has lost its connection. */
		doctor_report(doctor, FINDING, "slow-server",
			      text_format("%s has not answered a call for %s.", load.name.text,
					  text_duration(peer->oldest_ms).text),
			      text_format("%s", ask_server));
	} else if (blames_server(&load, &peer->stats)) {
		doctor_report(doctor, FINDING, "slow-server", summary, text_format("%s", ask_server));
	} else if (blames_credits(&load, peer)) {
		text_append(&summary, " They wait for the %lld credits that they have.", (long long)peer->credits);
		doctor_report(doctor, FINDING, "few-credits", summary,
			      text_format("Raise sunrpc.svc_rdma.max_requests on the server, and sunrpc.rdma_slot_table_entries here if that is lower, and mount again. Or mount with nconnect."));
	} else if (load.wait + load.round_trip >= SLOW_US) {
		text_append(&summary, " That is with %.0f in flight.", load.calls);
		doctor_report(doctor, NOTE, "busy", summary,
			      text_format("Such a load may explain it. 'rpcrdmactl top' here and on the server shows more."));
	}
}

void slow_client_judge(struct doctor *doctor, const struct usage *usage)
{
	for (size_t i = 0; i < usage->count; i++)
		judge(doctor, &usage->peers[i]);
}
