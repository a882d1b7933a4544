/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a test chooses an adapter, makes it fail, and plays the peer at the other
 * end of its wire. A broken rule ends the program, through fake_check().
 */
#ifndef FAKE_H
#define FAKE_H

#include <rpcrdma/features.h>
#include <rpcrdma/lineage.h>
#include <rpcrdma/proof.h>

/* Where mappings complete. In each case the device works on a copy of the memory. */
enum fake_placement {
	FAKE_SCATTERED,		/* apart, each at its offset in the page */
	FAKE_MERGED,		/* neighbours become one entry, as behind an IOMMU */
	FAKE_GAPPED,		/* part of a page loses its offset, as in a bounce buffer */
};

struct fake_adapter {
	const char *name;
	enum fake_placement placement;
	u32 depth, sges, mr_pages;
	bool registers_reads;	/* rdma_rw reads into a memory region */
	u32 send_depth;		/* if a Send Queue cannot be as deep as advertised */
	u64 page_sizes;		/* of its regions, if not the CPU's */
};

enum { FAKE_ROOMY, FAKE_IOMMU, FAKE_BOUNCING, FAKE_TINY, FAKE_REGISTERING, FAKE_ADAPTERS };
extern const struct fake_adapter fake_adapters[FAKE_ADAPTERS];
extern const struct fake_adapter fake_mlx5;

enum fake_fault {
	FAKE_ALLOCATION,	/* of memory or of an RDMA object */
	FAKE_MAPPING,
	FAKE_POST,		/* those ahead of it in the chain stay posted */
	FAKE_EXECUTION,		/* a Send Queue request completes with RETRY_EXC_ERR */
	FAKE_FAULTS
};

enum fake_flush {
	FAKE_FLUSH_ONCE,
	FAKE_FLUSH_LOST,
	FAKE_FLUSH_TWICE,
	FAKE_FLUSH_LATE,	/* as the queue pair is destroyed, in entries that point into it */
	FAKE_FLUSHES
};

enum fake_protocol { FAKE_INFINIBAND, FAKE_ROCE, FAKE_IWARP, FAKE_PROTOCOLS };

enum fake_key_port {
	FAKE_KEY_PORT_OURS, FAKE_KEY_PORT_CLOSED, FAKE_KEY_PORT_STRANGERS, FAKE_KEY_PORT_LOSES_RECEIPT
};

enum fake_object { FAKE_ALLOCATIONS, FAKE_PAGES, FAKE_MAPPINGS, FAKE_WORK_ITEMS, FAKE_OBJECTS };

#define FAKE_RAILS	3
#define FAKE_PORT	20049
#define FAKE_CHALLENGE	0x6368616c6c656e67
#define FAKE_CM_RESEND_MS 4300
#define FAKE_CM_TRIES	16

/* A device of ours, and the network behind it. */
struct fake_rail {
	/* For a test to set. */
	bool cut;			/* nothing crosses, and the adapter retransmits for ever */
	bool is_paused;			/* it sends nothing, so its CM ids cannot be destroyed */
	bool unresolved;		/* the peer's address is not in the neighbour cache */
	bool answer_is_missed;		/* to the next lookup, which then lasts for its timeout */
	bool no_listener;
	bool no_tcp_listener;
	bool has_firewall;		/* it drops a SYN for any port but NFS's */
	bool is_drained;		/* our server rejects a rail check */
	u32 reasons_to_lose;		/* so many rejections lack their private data */
	u32 stale_rejects;		/* so many requests are rejected as stale */
	u32 lost_requests;		/* so many, but no ping, arrive only when they are resent */
	u32 delay_ms;			/* of the connection manager's messages, each way */
	u32 query_ms;			/* of a path query */
	u32 setup_ms;			/* the peer takes requests in turn, withdrawn or not */
	u32 bytes_per_ms;		/* shared by the Send Queues; zero for no limit */

	/* For a test to read. */
	u32 requests, setups, pings, inquiries, queries, syns;
	bool removed;

	struct ib_device device;
	struct work_struct pacer;
	unsigned long busy_until;
};

struct fake {
	/* For a test to set. */
	struct rpcrdma_handshake peer;
	u8 features;			/* the peer says that it has, as our server does */
	bool gives_lineage;		/* as our client does */
	u32 lineage_name;		/* if zero, no two have the same */
	u32 generation;			/* of the last request */
	enum fake_key_port key_port;	/* of the peer, or ours if it is taken */
	u64 key_holder;			/* that the next request names */
	siphash_key_t key;		/* that the peer has */
	u8 host;			/* of our addresses, if they have changed */
	bool one_source;		/* every rail is reached from our address on the first */
	bool refuses_probes;
	enum fake_protocol protocol;
	bool long_lived_packets;	/* paths give an ACK timeout of 2.15 s, as RoCE's do on 6.1 */
	struct fake_rail rails[FAKE_RAILS];
	u32 create_qp_ms;
	u32 handshake_ms;		/* from an accept until the client confirms it */
	enum fake_flush flush;
	bool stalled;			/* the Send Queue executes nothing */
	bool acks_delayed;		/* it executes, and completes nothing */
	u32 work_latency;		/* ms for which a queued worker does not get to run */
	u32 max_active;			/* work items of one workqueue; zero for no limit */
	u32 request_rail;		/* on which a client asks to connect */
	u32 reclaim_ms;			/* that the next page takes, unless it may not wait */
	u32 countdown[FAKE_FAULTS];	/* the operation that brings it to zero fails */
	char scenario[80];		/* named along with a broken rule */

	/* For a test to read. */
	const struct fake_adapter *adapter;
	struct rdma_cm_id *id;		/* where the peer acts: the latest connection, or none */
	struct rpcrdma_handshake offer;	/* the module's */
	struct rpcrdma_lineage lineage;	/* likewise */
	u64 challenge;			/* likewise */
	struct rdma_cm_id *listener;	/* likewise */
	u32 rejects;			/* likewise */
	u8 rejection[16];		/* the start of the private data in the last */
	u32 deliveries;			/* of a key to the peer */
	struct ib_qp_cap capacity;	/* this and the next are of the latest connection */
	u8 rnr_retries, ack_timeout;
	u32 struck[FAKE_FAULTS];
	u32 live[FAKE_OBJECTS];
	u32 connections, merges, gaps, local_invalidations, registrations, partial_posts;
	u32 lost_flushes, repeated_flushes, fullest_send_queue;
	u32 late_flushes, refused_qps, creating_qps, most_creating_qps, probes, bounce_pages;
	u64 pages_copied, most_copied_by_handler;
	const struct page *last_copied_page;
	bool polls_atomically;		/* processes do, so no handler may sleep */
	u32 polled_by_workers, polled_by_threads, moderated;

	u32 next_page, next_mapping, next_key;
};

extern struct fake fake;

void fake_start(const struct fake_adapter *adapter);
/* Checks that nothing is left over. */
void fake_finish(void);
/* Runs all that is due within @ms. */
void fake_run(u32 ms);
bool fake_strikes(enum fake_fault fault);

/* Host 1 is the server, on every rail. */
struct sockaddr_storage fake_address(u32 rail, u8 host);
struct fake_rail *fake_rail_to(const struct sockaddr *address);
void fake_remove_device(u32 rail);
/* What a listener would be given. */
struct rdma_cm_id *fake_cm_request(u8 host, struct rdma_conn_param *request);
/* A request to the module's own listener. Returns true if it is answered with a receipt. */
bool fake_cm_deliver(const void *data, u8 length);
/* Goes through the connections that work and are not cut off, starting after NULL. */
struct rdma_cm_id *fake_next_reachable(struct rdma_cm_id *id);

/* On the peer's connection. */
bool fake_is_connected(void);
bool fake_is_rail_check(void);
void fake_raise(enum ib_event_type event);
void fake_cm_raise(enum rdma_cm_event_type event);
/* The client gives up a request that has not been accepted. */
void fake_cm_withdraw(void);
/* It executes nothing more, and says nothing. */
void fake_kill_send_queue(void);
/* How many messages the peer has taken. */
u32 fake_peer_taken(void);

/* The peer's verbs. One that the adapter refuses returns false, and breaks the connection. */
bool fake_peer_send(const void *message, u32 length, u32 invalidate);
bool fake_peer_read(u32 rkey, u64 address, void *to, u32 length);
bool fake_peer_write(u32 rkey, u64 address, const void *from, u32 length);
/* Returns the length of the oldest message not yet taken, or zero. */
u32 fake_peer_receive(void *message, u32 *invalidated);
/* Lets the adapter reach @memory at @address, until a Send invalidates @rkey. */
void fake_peer_expose(u32 rkey, u64 address, void *memory, u32 length, int access);
/* In place of @rkey: every transfer, whatever its key and address, starts at @memory. */
#define FAKE_ANY_KEY 0

#endif
