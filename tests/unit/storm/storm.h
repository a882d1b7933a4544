/* SPDX-License-Identifier: GPL-2.0 */
/* A cluster that connects to one server, as a discrete-event simulation. */
#ifndef STORM_H
#define STORM_H

#include <linux/kernel.h>

#define STORM_NCONNECT 4

enum storm_server { STORM_IN_TREE, STORM_OURS };

/* Times count from the start, when every link has a call waiting and its connection breaks. */
struct storm_scenario {
	enum storm_server server;
	u32 links;
	u32 unnoticed_ms;	/* until then only a Send Queue's watchdog can learn of the break */
	u32 noticed_ms;		/* links learn of it at random, within this time more */
	u32 silent_ms;		/* until then nothing reaches the server */
	u32 silent_from_ms;	/* from this time on */
	bool hangs_up;		/* the server closes the connections before that silence */
	u32 closed_ms;		/* until then it has no listener */
	u32 setup_us;		/* of a queue pair, on the server */
	u32 message_us;		/* of any message, in the server's CM */
	u32 repost_us;		/* of each of the Receives that those arrive in */
	u32 query_us;		/* if set, our server delivers every key, after a path query in turn */
	u32 loss_permille;	/* of CM messages, each way */
	u32 disk_ms;		/* that a call takes */
	u32 ping_ms;		/* if set, the clients' connect_timeout_ms */
	u32 give_up_ms;		/* if set, replaces patience.c and its pings */
	u32 horizon_ms;		/* the run ends so long after the server can serve */
	u32 resend_ms;		/* of a request or reply by the CM, until an MRA */
};

struct storm_outcome {
	u32 served;		/* links whose call has its reply */
	u32 took_ms;		/* from when the server could serve until the last of those */
	u32 setups;
	u32 deliveries;
	u32 messages;		/* that the server's CM took */
	u32 longest_delay_ms;	/* of a message there */
	u32 lost;		/* to silence, by chance or for want of a Receive */
	u32 refused;		/* requests that found no listener */
	u32 skipped;		/* requests withdrawn in time to save their set-up */
	u32 stalled;		/* connections that the watchdog ended */
	u32 inquiries;
	u32 overtaken;
	u32 given_up;
	u32 resends_ignored;
};

struct storm_outcome storm_run(const struct storm_scenario *scenario);

#endif
