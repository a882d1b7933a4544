// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's watch over calls and nfsd's threads, to say what makes NFS slow.
 */
#include <unistd.h>

#include "base/deadline.h"
#include "checks.h"
#include "slow_client.h"
#include "slow_server.h"

#define LOOKS 10

/* A copy has only one moment, so there it is all since the connections began. */
void check_speed(struct doctor *doctor)
{
	const char *root = doctor->options->root;
	struct nfsd_watch threads = nfsd_watch_begin(root);
	struct snapshot before[SIDE_SERVER + 1], after;
	bool watches = !*root && (threads.count || json_object_array_length(doctor->status));
	int64_t began = clock_us();

	for_each_side(side)
		snapshot_take(&before[side], root, side);
	nfsd_watch_look(&threads);
	for (int look = 1; watches && look <= LOOKS; look++) {
		usleep(1000 * deadline_left_ms(began + look * DOCTOR_WATCH_MS * 1000 / LOOKS));
		nfsd_watch_look(&threads);
	}
	for_each_side(side) {
		struct usage usage;

		snapshot_take(&after, root, side);
		usage = usage_between(*root ? NULL : &before[side], &after);
		if (side == SIDE_CLIENT)
			slow_client_judge(doctor, &usage);
		else
			slow_server_judge(doctor, &usage, &threads);
		usage_free(&usage);
		snapshot_free(&after);
		snapshot_free(&before[side]);
	}
	nfsd_watch_end(&threads);
}
