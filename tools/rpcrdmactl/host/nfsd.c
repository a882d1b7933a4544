// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>

#include "nfsd.h"
#include "records.h"

bool nfsd_is_running(const char *root)
{
	char *path = records_path(root, "proc/net/rpc/nfsd"), line[256];
	FILE *file = fopen(path, "re");
	unsigned int threads = 0;

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, "th %u", &threads) == 1)
			break;
	if (file)
		fclose(file);
	free(path);
	return threads;
}

struct nfsd_watch nfsd_watch_begin(const char *root)
{
	struct nfsd_watch watch = { .root = root };
	char *path = records_path(root, "proc");
	DIR *processes = nfsd_is_running(root) ? opendir(path) : NULL;
	const struct dirent *entry;

	while (processes && (entry = readdir(processes))) {
		int pid = atoi(entry->d_name);

		if (!pid || !text_is(records_first_line(path, text_format("%d/comm", pid).text).text, "nfsd"))
			continue;
		watch.threads = checked(reallocarray(watch.threads, watch.count + 1,
						     sizeof(*watch.threads)));
		watch.threads[watch.count++] = (struct nfsd_thread){ .pid = pid, .is_stuck = true };
	}
	if (processes)
		closedir(processes);
	free(path);
	return watch;
}

/* Returns its state's letter, or zero if it has gone. */
static char read_thread(const char *root, int pid, u64 *switches)
{
	char *path = records_path(root, text_format("proc/%d/status", pid).text), line[256], state = 0;
	FILE *file = fopen(path, "re");

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, "State: %c", &state) != 1 &&
		    sscanf(line, "voluntary_ctxt_switches: %llu", switches) == 1)
			break;
	if (file)
		fclose(file);
	free(path);
	return state;
}

/* A processor that only waits for I/O is idle. */
static struct cpu_ticks read_ticks(const char *root)
{
	u64 user, nice, system, idle, iowait, irq, softirq, steal;

	if (sscanf(records_first_line(root, "proc/stat").text,
		   "cpu %llu %llu %llu %llu %llu %llu %llu %llu", &user, &nice, &system, &idle,
		   &iowait, &irq, &softirq, &steal) != 8)
		return (struct cpu_ticks){};
	return (struct cpu_ticks){ user + nice + system + idle + iowait + irq + softirq + steal,
				   idle + iowait };
}

void nfsd_watch_look(struct nfsd_watch *watch)
{
	watch->last = read_ticks(watch->root);
	if (!watch->looks)
		watch->first = watch->last;
	for (struct nfsd_thread *thread = watch->threads; thread != watch->threads + watch->count;
	     thread++) {
		u64 switches = 0;
		char state = read_thread(watch->root, thread->pid, &switches);

		thread->is_stuck &= state == 'D' && (!watch->looks || switches == thread->switches);
		thread->switches = switches;
		watch->running += state == 'R';
		watch->blocked += state == 'D';
		watch->idle += state != 'R' && state != 'D';
	}
	watch->looks++;
}

unsigned int nfsd_watch_count_stuck(const struct nfsd_watch *watch)
{
	unsigned int stuck = 0;

	for (unsigned int i = 0; i < watch->count; i++)
		stuck += watch->threads[i].is_stuck;
	return stuck;
}

/* Were they idle for less than a third of the time? One look cannot tell. */
bool nfsd_watch_lacked_processors(const struct nfsd_watch *watch)
{
	return 3 * (watch->last.idle - watch->first.idle) < watch->last.all - watch->first.all;
}

void nfsd_watch_end(struct nfsd_watch *watch)
{
	free(watch->threads);
}
