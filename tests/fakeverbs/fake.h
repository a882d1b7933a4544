/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a test chooses an adapter, makes it fail, and plays the peer at the other
 * end of its wire. A broken rule ends the program, through fake_check().
 */
#ifndef FAKE_H
#define FAKE_H

#include <rpcrdma/handshake.h>

/* Where mappings land. In each case the device works on a copy of the memory. */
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
};

enum { FAKE_ROOMY, FAKE_IOMMU, FAKE_BOUNCING, FAKE_TINY, FAKE_REGISTERING, FAKE_ADAPTERS };
extern const struct fake_adapter fake_adapters[FAKE_ADAPTERS];

enum fake_fault {
	FAKE_ALLOCATION,	/* of memory or of an RDMA object */
	FAKE_MAPPING,
	FAKE_POST,		/* those ahead of it in the chain stay posted */
	FAKE_EXECUTION,		/* a Send Queue request completes with RETRY_EXC_ERR */
	FAKE_FAULTS
};

enum fake_flush { FAKE_FLUSH_ONCE, FAKE_FLUSH_LOST, FAKE_FLUSH_TWICE, FAKE_FLUSHES };
enum fake_object { FAKE_ALLOCATIONS, FAKE_PAGES, FAKE_MAPPINGS, FAKE_WORK_ITEMS, FAKE_OBJECTS };

struct fake {
	/* For a test to set. */
	struct rpcrdma_handshake peer;
	enum fake_flush flush;
	bool stalled;			/* the Send Queue executes nothing */
	bool acks_delayed;		/* it executes, and completes nothing */
	u32 work_latency;		/* ms for which a queued worker does not get to run */
	u32 countdown[FAKE_FAULTS];	/* the operation that brings it to zero fails */
	char scenario[80];		/* named along with a broken rule */

	/* For a test to read. */
	const struct fake_adapter *adapter;
	struct rdma_cm_id *id;		/* the connection that the peer is on, if any */
	struct rpcrdma_handshake offer;	/* the module's */
	u32 struck[FAKE_FAULTS];
	u32 live[FAKE_OBJECTS];
	u32 connections, merges, gaps, local_invalidations, registrations, partial_posts;
	u32 lost_flushes, repeated_flushes, fullest_send_queue;

	struct ib_device device;
	u32 next_page, next_mapping, next_key;
};

extern struct fake fake;

void fake_start(const struct fake_adapter *adapter);
/* Checks that nothing is left over. */
void fake_finish(void);
/* Runs all that is due within @ms. */
void fake_run(u32 ms);
bool fake_strikes(enum fake_fault fault);

/* On the peer's connection. */
bool fake_is_connected(void);
void fake_raise(enum ib_event_type event);
void fake_cm_raise(enum rdma_cm_event_type event);
struct rdma_cm_id *fake_cm_request(struct rdma_conn_param *request);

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
