// SPDX-License-Identifier: GPL-2.0
/*
 * The NFS calls that gather the evidence of proof.c (RFC 1813, 7530 and 8881). They go with
 * AUTH_SYS on a connection that SUNRPC does not have yet, and change no file.
 */
#include <linux/jhash.h>
#include <linux/nfs.h>
#include <linux/nfs3.h>
#include <linux/nfs4.h>
#include <linux/sunrpc/msg_prot.h>

#include "base/rpc_reply.h"
#include "query.h"

#define ALL_ACCESS	0x3f
#define ATTRIBUTES_0	(FATTR4_WORD0_FSID | FATTR4_WORD0_FILEID)
#define ATTRIBUTES_1	FATTR4_WORD1_TIME_METADATA
/* No session has it. So the server tells whether it knows the session, and does nothing. */
#define NO_SUCH_SLOT	0xffffffffU
#define SESSION_MESSAGE	4096
#define SESSION_OPS	8
#define CALLBACK_PROGRAM 0x40000000

u32 xprtrdma_query_hash_owner(const void *owner, u32 length)
{
	return jhash(owner, length, 0) | 1;
}

void xprtrdma_query_begin_root(struct xprtrdma_query *query)
{
	query->evidence = (struct xprtrdma_evidence){};
	if (query->root.version == 3)
		query->step = XPRTRDMA_QUERY_GETATTR3;
	else
		query->step = query->root.minor_version ? XPRTRDMA_QUERY_MOUNTS_SESSION :
							  XPRTRDMA_QUERY_ROOT4;
}

/* Once no root is left. There is no step if the server keeps nothing of ours. */
void xprtrdma_query_begin_end(struct xprtrdma_query *query)
{
	query->step = query->has_session ? XPRTRDMA_QUERY_DESTROY_SESSION :
		      query->has_client ? XPRTRDMA_QUERY_DESTROY_CLIENTID : XPRTRDMA_QUERY_NONE;
}

static void xprtrdma_query_put_words(struct rpcrdma_cursor *call, const u32 *words, u32 count)
{
	while (count--)
		rpcrdma_put(call, *words++);
}

#define PUT(call, ...) \
	xprtrdma_query_put_words(call, (const u32[]){ __VA_ARGS__ }, \
				 sizeof((const u32[]){ __VA_ARGS__ }) / sizeof(u32))

/* Moves past @length bytes and their pad. Returns them, or NULL if they are not all there. */
static void *xprtrdma_query_take(struct rpcrdma_cursor *cursor, u32 length)
{
	void *bytes = page_address(cursor->pages[0]) + cursor->offset;

	return rpcrdma_skip(cursor, length) ? bytes : NULL;
}

static void xprtrdma_query_put_bytes(struct rpcrdma_cursor *call, const u8 *bytes, u32 length)
{
	void *to = xprtrdma_query_take(call, length);

	if (!to)
		return;
	memcpy(to, bytes, length);
	memset(to + length, 0, rpcrdma_pad(length));
}

static void xprtrdma_query_put_header(const struct xprtrdma_query *query,
				      struct rpcrdma_cursor *call, u32 xid, u32 version, u32 procedure)
{
	PUT(call, xid, RPC_CALL, RPC_VERSION, NFS_PROGRAM, version, procedure);
	/* A stamp, no machine name, and no further groups. */
	PUT(call, RPC_AUTH_UNIX, 5 * RPCRDMA_WORD, 0, 0, query->root.uid, query->root.gid, 0);
	PUT(call, RPC_AUTH_NULL, 0);
}

static void xprtrdma_query_put_handle(const struct xprtrdma_root *root, struct rpcrdma_cursor *call)
{
	rpcrdma_put(call, root->handle_size);
	xprtrdma_query_put_bytes(call, root->handle, root->handle_size);
}

static void xprtrdma_query_put_sequence(struct rpcrdma_cursor *call, const u8 *session, u32 sequence,
					u32 slot)
{
	rpcrdma_put(call, OP_SEQUENCE);
	xprtrdma_query_put_bytes(call, session, XPRTRDMA_SESSION_SIZE);
	PUT(call, sequence, slot, 0, false);
}

static void xprtrdma_query_put_root4(const struct xprtrdma_query *query, struct rpcrdma_cursor *call)
{
	if (query->root.minor_version) {
		PUT(call, query->minor_version, 4);
		xprtrdma_query_put_sequence(call, query->session, query->sequence, 0);
	} else {
		PUT(call, 0, 3);
	}
	rpcrdma_put(call, OP_PUTFH);
	xprtrdma_query_put_handle(&query->root, call);
	PUT(call, OP_GETATTR, 2, ATTRIBUTES_0, ATTRIBUTES_1, OP_ACCESS, ALL_ACCESS);
}

/* From the minor version on. */
static void xprtrdma_query_put_compound(const struct xprtrdma_query *query,
					struct rpcrdma_cursor *call)
{
	u32 high = query->client_id >> 32, low = query->client_id, channel;

	switch (query->step) {
	case XPRTRDMA_QUERY_MOUNTS_SESSION:
		PUT(call, query->root.minor_version, 1);
		xprtrdma_query_put_sequence(call, query->root.session, 0, NO_SUCH_SLOT);
		break;
	case XPRTRDMA_QUERY_EXCHANGE_ID:
		PUT(call, query->root.minor_version, 1, OP_EXCHANGE_ID, 0, 0, 4 * RPCRDMA_WORD);
		xprtrdma_query_put_bytes(call, (const u8 *)"xprtrdma", 2 * RPCRDMA_WORD);
		PUT(call, query->nonce >> 32, query->nonce, 0, SP4_NONE, 0);
		break;
	case XPRTRDMA_QUERY_CREATE_SESSION:
		PUT(call, query->minor_version, 1, OP_CREATE_SESSION, high, low, query->sequence, 0);
		for (channel = 0; channel < 2; channel++)
			PUT(call, 0, SESSION_MESSAGE, SESSION_MESSAGE, 0, SESSION_OPS, 1, 0);
		PUT(call, CALLBACK_PROGRAM, 1, RPC_AUTH_NULL);
		break;
	case XPRTRDMA_QUERY_DESTROY_SESSION:
		PUT(call, query->minor_version, 1, OP_DESTROY_SESSION);
		xprtrdma_query_put_bytes(call, query->session, XPRTRDMA_SESSION_SIZE);
		break;
	case XPRTRDMA_QUERY_DESTROY_CLIENTID:
		PUT(call, query->minor_version, 1, OP_DESTROY_CLIENTID, high, low);
		break;
	default:
		xprtrdma_query_put_root4(query, call);
	}
}

void xprtrdma_query_encode(const struct xprtrdma_query *query, struct rpcrdma_cursor *call, u32 xid)
{
	bool is_access = query->step == XPRTRDMA_QUERY_ACCESS3;

	if (query->step > XPRTRDMA_QUERY_ACCESS3) {
		xprtrdma_query_put_header(query, call, xid, 4, NFSPROC4_COMPOUND);
		rpcrdma_put(call, 0);	/* no tag */
		xprtrdma_query_put_compound(query, call);
		return;
	}
	xprtrdma_query_put_header(query, call, xid, 3, is_access ? NFS3PROC_ACCESS : NFS3PROC_GETATTR);
	xprtrdma_query_put_handle(&query->root, call);
	if (is_access)
		rpcrdma_put(call, ALL_ACCESS);
}

static void xprtrdma_query_skip(struct rpcrdma_cursor *reply, u32 words)
{
	xprtrdma_query_take(reply, words * RPCRDMA_WORD);
}

static u64 xprtrdma_query_get_hyper(struct rpcrdma_cursor *reply)
{
	u64 high = rpcrdma_get(reply);

	return high << 32 | rpcrdma_get(reply);
}

/* A refusal by the RPC layer becomes the NFS status that comes nearest. NFSv3 has the same numbers. */
static u32 xprtrdma_query_get_status(struct rpcrdma_cursor *reply)
{
	if (!xprtrdma_rpc_reply_is_accepted(reply)) {
		if (rpcrdma_get(reply) != RPC_AUTH_ERROR)
			return NFS4ERR_SERVERFAULT;
		return rpcrdma_get(reply) == RPC_AUTH_TOOWEAK ? NFS4ERR_WRONGSEC : NFS4ERR_PERM;
	}
	switch (rpcrdma_get(reply)) {
	case RPC_SUCCESS:
		return rpcrdma_get(reply);
	case RPC_PROG_UNAVAIL:
	case RPC_PROG_MISMATCH:
		return NFS4ERR_MINOR_VERS_MISMATCH;
	default:
		return NFS4ERR_SERVERFAULT;
	}
}

static enum xprtrdma_finding xprtrdma_query_finding(const struct xprtrdma_root *root, u32 status)
{
	switch (status) {
	case NFS4ERR_BADHANDLE:
	case NFS4ERR_MINOR_VERS_MISMATCH:
		return XPRTRDMA_FOREIGN;
	case NFS4ERR_STALE:
	case NFS4ERR_PERM:
	case NFS4ERR_NOENT:
		return XPRTRDMA_REFUSED;
	case NFS4ERR_ACCESS:
	case NFS4ERR_WRONGSEC:
		return root->is_kerberized ? XPRTRDMA_UNCLEAR : XPRTRDMA_REFUSED;
	default:
		return XPRTRDMA_UNCLEAR;
	}
}

static void xprtrdma_query_compare(struct xprtrdma_query *query, const u64 fsid[2], u64 fileid,
				   u64 seconds, u32 nanoseconds)
{
	struct xprtrdma_evidence *evidence = &query->evidence;
	const struct xprtrdma_root *root = &query->root;

	evidence->ctime = seconds * NSEC_PER_SEC + nanoseconds;
	if (!evidence->knows_session &&
	    (memcmp(fsid, root->fsid, sizeof(root->fsid)) || fileid != root->fileid ||
	     evidence->ctime < root->ctime))
		evidence->finding = XPRTRDMA_FOREIGN;
}

static void xprtrdma_query_get_attributes3(struct xprtrdma_query *query, struct rpcrdma_cursor *reply)
{
	u64 fsid[2] = {}, fileid, seconds;

	xprtrdma_query_skip(reply, 11);
	fsid[0] = xprtrdma_query_get_hyper(reply);
	fileid = xprtrdma_query_get_hyper(reply);
	xprtrdma_query_skip(reply, 4);
	seconds = rpcrdma_get(reply);
	xprtrdma_query_compare(query, fsid, fileid, seconds, rpcrdma_get(reply));
}

/* After the number of results. A server need not give the attributes that we ask for. */
static void xprtrdma_query_get_root4(struct xprtrdma_query *query, struct rpcrdma_cursor *reply)
{
	u64 fsid[2], fileid, seconds;
	u32 words;

	xprtrdma_query_skip(reply, (query->root.minor_version ? 11 : 0) + 4);
	words = rpcrdma_get(reply);
	if (words < 2 || rpcrdma_get(reply) != ATTRIBUTES_0 || rpcrdma_get(reply) != ATTRIBUTES_1) {
		query->evidence.finding = XPRTRDMA_UNCLEAR;
		return;
	}
	xprtrdma_query_skip(reply, words - 2 + 1);
	fsid[0] = xprtrdma_query_get_hyper(reply);
	fsid[1] = xprtrdma_query_get_hyper(reply);
	fileid = xprtrdma_query_get_hyper(reply);
	seconds = xprtrdma_query_get_hyper(reply);
	xprtrdma_query_compare(query, fsid, fileid, seconds, rpcrdma_get(reply));
	xprtrdma_query_skip(reply, 3);
	query->evidence.access = rpcrdma_get(reply);
}

static void xprtrdma_query_get_client(struct xprtrdma_query *query, struct rpcrdma_cursor *reply)
{
	const void *owner;
	u32 length;

	xprtrdma_query_skip(reply, 2);
	query->client_id = xprtrdma_query_get_hyper(reply);
	query->sequence = rpcrdma_get(reply);
	xprtrdma_query_skip(reply, 4);
	length = rpcrdma_get(reply);
	owner = xprtrdma_query_take(reply, length);
	query->server_owner = owner ? xprtrdma_query_hash_owner(owner, length) : 0;
	query->minor_version = query->root.minor_version;
	query->has_client = owner;
}

static void xprtrdma_query_get_session(struct xprtrdma_query *query, struct rpcrdma_cursor *reply)
{
	const void *session;

	xprtrdma_query_skip(reply, 2);
	session = xprtrdma_query_take(reply, XPRTRDMA_SESSION_SIZE);
	if (session)
		memcpy(query->session, session, XPRTRDMA_SESSION_SIZE);
	query->has_session = session;
	query->sequence = 1;
}

/* A server that has restarted knows no session, but still has its name. */
static enum xprtrdma_query_step xprtrdma_query_next_in_session(struct xprtrdma_query *query)
{
	if (!query->has_client)
		return XPRTRDMA_QUERY_EXCHANGE_ID;
	if (!query->evidence.knows_session && query->root.server_owner &&
	    query->root.server_owner != query->server_owner) {
		query->evidence.finding = XPRTRDMA_FOREIGN;
		return XPRTRDMA_QUERY_NONE;
	}
	return query->has_session ? XPRTRDMA_QUERY_ROOT4 : XPRTRDMA_QUERY_CREATE_SESSION;
}

/* Returns the next step. */
static enum xprtrdma_query_step xprtrdma_query_get_result(struct xprtrdma_query *query,
							  struct rpcrdma_cursor *reply)
{
	switch (query->step) {
	case XPRTRDMA_QUERY_GETATTR3:
		xprtrdma_query_get_attributes3(query, reply);
		return query->evidence.finding ? XPRTRDMA_QUERY_NONE : XPRTRDMA_QUERY_ACCESS3;
	case XPRTRDMA_QUERY_ACCESS3:
		xprtrdma_query_skip(reply, rpcrdma_get(reply) ? 21 : 0);
		query->evidence.access = rpcrdma_get(reply);
		return XPRTRDMA_QUERY_NONE;
	case XPRTRDMA_QUERY_EXCHANGE_ID:
		xprtrdma_query_get_client(query, reply);
		return xprtrdma_query_next_in_session(query);
	case XPRTRDMA_QUERY_CREATE_SESSION:
		xprtrdma_query_get_session(query, reply);
		return xprtrdma_query_next_in_session(query);
	case XPRTRDMA_QUERY_ROOT4:
		xprtrdma_query_get_root4(query, reply);
		return XPRTRDMA_QUERY_NONE;
	default:
		query->evidence.finding = XPRTRDMA_UNCLEAR;
		return XPRTRDMA_QUERY_NONE;
	}
}

static enum xprtrdma_query_step xprtrdma_query_get_error(struct xprtrdma_query *query, u32 status)
{
	bool knows_session = status == NFS4ERR_BADSLOT || status == NFS4ERR_CONN_NOT_BOUND_TO_SESSION;

	if (query->step == XPRTRDMA_QUERY_MOUNTS_SESSION &&
	    (knows_session || status == NFS4ERR_BADSESSION)) {
		query->evidence.knows_session = knows_session;
		query->evidence.lacks_session = !knows_session;
		return xprtrdma_query_next_in_session(query);
	}
	/* With Kerberos, nfsd allows an export's root no more than GETATTR. */
	if (query->step != XPRTRDMA_QUERY_ACCESS3)
		query->evidence.finding = xprtrdma_query_finding(&query->root, status);
	return XPRTRDMA_QUERY_NONE;
}

/* Takes the reply to the present step. Returns false if the server wants to be asked later. */
bool xprtrdma_query_decode(struct xprtrdma_query *query, struct rpcrdma_cursor *reply)
{
	u32 status = xprtrdma_query_get_status(reply), results = 0;

	if (query->step >= XPRTRDMA_QUERY_DESTROY_SESSION) {
		query->has_client = query->has_session;
		query->has_session = false;
		xprtrdma_query_begin_end(query);
		return true;
	}
	if (status == NFS4ERR_DELAY || status == NFS4ERR_GRACE)
		return false;
	if (reply->overrun)
		status = NFS4ERR_SERVERFAULT;
	if (query->step > XPRTRDMA_QUERY_ACCESS3) {
		xprtrdma_query_take(reply, rpcrdma_get(reply));
		results = rpcrdma_get(reply);
	}
	if (query->step == XPRTRDMA_QUERY_ROOT4 && query->root.minor_version && results > 1)
		query->sequence++;
	query->step = status ? xprtrdma_query_get_error(query, status) :
			       xprtrdma_query_get_result(query, reply);
	if (!status && reply->overrun) {
		query->evidence.finding = XPRTRDMA_UNCLEAR;
		query->step = XPRTRDMA_QUERY_NONE;
	}
	return true;
}
