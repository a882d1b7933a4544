// SPDX-License-Identifier: GPL-2.0
/*
 * What a server's times and threads show: the disk, too few threads, or one client that takes
 * them all. Threads that run, and do not block, only show that the processors are busy.
 */
#include <unistd.h>

#include "slow_server.h"

#define SLOW_US			10000.0
/* For the service of one call, and for each of its bytes: 16 MB/s. */
#define SLOW_SERVICE_US		20000.0
#define BYTE_ALLOWANCE_US	0.0625
/* Fewer are too few on any machine. */
#define FEWEST_THREADS		4

static const char look_at_disks[] =
	"Look at the exported filesystems and their disks, as with 'iostat -x 1'. /proc/PID/stack shows where a thread in state D waits; 'fsfreeze -u' thaws one that is frozen.";

static struct phrase describe(const struct stats *stats)
{
	return text_format("A call takes %s to pull, %s waiting for a thread, %s in service and %s to send.",
			   text_latency(stats_mean(stats, RPCRDMA_PHASE_PULL)).text,
			   text_latency(stats_mean(stats, RPCRDMA_PHASE_QUEUE)).text,
			   text_latency(stats_mean(stats, RPCRDMA_PHASE_SERVICE)).text,
			   text_latency(stats_mean(stats, RPCRDMA_PHASE_SEND)).text);
}

static bool are_all_busy(const struct nfsd_watch *threads)
{
	return threads->count && 3 * threads->idle <= threads->running + threads->blocked;
}

/* Threads also block on one that holds a file's lock and waits for a processor. */
static bool are_mostly_blocked(const struct nfsd_watch *threads)
{
	return threads->blocked >= 3 * threads->running && !nfsd_watch_lacked_processors(threads);
}

/* A copy gives only one look, at which any thread may be blocked for a moment. */
static bool check_stuck(struct doctor *doctor, const struct usage *usage,
			const struct nfsd_watch *threads)
{
	unsigned int stuck = nfsd_watch_count_stuck(threads);

	if (threads->looks < 2 && usage->all.oldest_ms < DOCTOR_WATCH_MS)
		return false;
	if (stuck && stuck == threads->count)
		doctor_report(doctor, FINDING, "nfsd-stuck",
			      text_format("All %u of nfsd's threads are stuck, so no client is served.", stuck),
			      text_format("%s", look_at_disks));
	else if (stuck)
		doctor_report(doctor, FINDING, "slow-disk",
			      text_format("%u of nfsd's %u threads are stuck.", stuck, threads->count),
			      text_format("%s", look_at_disks));
	return stuck;
}

static u64 service_us(const struct peer *peer)
{
	return peer->stats.phases[RPCRDMA_PHASE_SERVICE].sum_us;
}

/* It is no fault to be the busiest, unless the others wait for it. */
static bool check_one_client(struct doctor *doctor, const struct usage *usage,
			     const struct nfsd_watch *threads)
{
	const struct peer *most = usage->peers, *peer;
	double all_us = 0, others_wait_us = 0, others_calls = 0;

	for (peer = usage->peers; peer < usage->peers + usage->count; peer++)
		most = service_us(peer) > service_us(most) ? peer : most;
	for (peer = usage->peers; peer < usage->peers + usage->count; peer++) {
		all_us += service_us(peer);
		if (peer == most)
			continue;
		others_wait_us += peer->stats.phases[RPCRDMA_PHASE_QUEUE].sum_us;
		others_calls += stats_count(&peer->stats, RPCRDMA_PHASE_QUEUE);
	}
	if (!are_all_busy(threads) || others_calls < 2 || others_wait_us < SLOW_US * others_calls ||
	    4.0 * service_us(most) < 3 * all_us)
		return false;
	doctor_report(doctor, FINDING, "one-client",
		      text_format("%s takes %.0f%% of nfsd's time, at %s for each call, and the other clients' calls wait %s for a thread.",
				  records_host(most->row).text, 100.0 * service_us(most) / max(all_us, 1),
				  text_latency(stats_mean(&most->stats, RPCRDMA_PHASE_SERVICE)).text,
				  text_latency(others_wait_us / others_calls).text),
		      text_format("Find the job there with 'rpcrdmactl top' and 'iotop'. To bound any one connection, give nfsd more threads than sunrpc.svc_rdma.max_requests."));
	return true;
}

static bool blames_disk(const struct stats *stats, const struct nfsd_watch *threads)
{
	double bytes = ((double)stats->bytes_sent + stats->bytes_received) / max(stats_calls(stats), 1);

	return stats_mean(stats, RPCRDMA_PHASE_SERVICE) >= SLOW_SERVICE_US + bytes * BYTE_ALLOWANCE_US &&
	       stats->phases[RPCRDMA_PHASE_SERVICE].sum_us >= DOCTOR_LEAST_SUM_US &&
	       are_mostly_blocked(threads);
}

static bool blames_threads(const struct stats *stats, const struct nfsd_watch *threads)
{
	double service = stats_mean(stats, RPCRDMA_PHASE_SERVICE);

	return stats_mean(stats, RPCRDMA_PHASE_QUEUE) >= max(SLOW_US, 3 * service) &&
	       are_all_busy(threads) &&
	       (are_mostly_blocked(threads) ||
		threads->count < max(sysconf(_SC_NPROCESSORS_ONLN), FEWEST_THREADS));
}

void slow_server_judge(struct doctor *doctor, const struct usage *usage,
		       const struct nfsd_watch *threads)
{
	const struct stats *stats = &usage->all.stats;
	struct phrase summary = describe(stats);

	if (check_stuck(doctor, usage, threads) ||
	    (stats_calls(stats) && check_one_client(doctor, usage, threads)))
		return;
	if (threads->count)
		text_append(&summary, " Of nfsd's %u thread%s, %.1f run and %.1f are blocked.",
			    threads->count, text_plural(threads->count),
			    (double)threads->running / threads->looks,
			    (double)threads->blocked / threads->looks);
	if (blames_disk(stats, threads))
		doctor_report(doctor, FINDING, "slow-disk", summary, text_format("%s", look_at_disks));
	else if (blames_threads(stats, threads))
		doctor_report(doctor, FINDING, "few-threads", summary,
			      text_format("Run 'rpc.nfsd %u', and set threads under [nfsd] in /etc/nfs.conf.",
					  max(4 * threads->count, 16)));
	else if (usage->all.oldest_ms >= DOCTOR_STUCK_MS)
		doctor_report(doctor, FINDING, "nfsd-stuck",
			      text_format("A call has been here for %s, and is not done.",
					  text_duration(usage->all.oldest_ms).text),
			      text_format("'rpcrdmactl top' shows whose it is, and /proc/PID/stack what each of nfsd's threads does. Look at the exported filesystems, and at rpc.mountd, for which nfsd may wait."));
	else if (stats_mean(stats, RPCRDMA_PHASE_TOTAL) >= SLOW_US)
		doctor_report(doctor, NOTE, "busy", summary,
			      text_format("Time in pulling and sending is the network's, which 'rpcrdmactl doctor' on a client judges. The rest is this machine's processors. 'rpcrdmactl top' shows each client."));
}
