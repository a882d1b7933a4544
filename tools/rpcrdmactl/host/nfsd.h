/* SPDX-License-Identifier: GPL-2.0 */
/*
 * nfsd's threads, and what they are seen doing. This takes none of nfsd's locks.
 */
#ifndef RPCRDMACTL_NFSD_H
#define RPCRDMACTL_NFSD_H

#include "base/text.h"

struct nfsd_thread {
	int pid;
	u64 switches;
	bool is_stuck;		/* blocked at each look, and never woken */
};

/* Of all processors, since the boot. */
struct cpu_ticks {
	u64 all, idle;
};

/* Over all looks at all threads. */
struct nfsd_watch {
	const char *root;
	struct nfsd_thread *threads;
	unsigned int count, looks;
	unsigned int running, blocked, idle;
	struct cpu_ticks first, last;
};

/* In this network namespace. */
bool nfsd_is_running(const char *root);

struct nfsd_watch nfsd_watch_begin(const char *root);
void nfsd_watch_look(struct nfsd_watch *watch);
unsigned int nfsd_watch_count_stuck(const struct nfsd_watch *watch);
bool nfsd_watch_lacked_processors(const struct nfsd_watch *watch);
void nfsd_watch_end(struct nfsd_watch *watch);

#endif
