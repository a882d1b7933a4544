// SPDX-License-Identifier: GPL-2.0
/* Decodes every word of a query, with none of the module's code. */
#include <xprtrdma/link/mounts.h>
#include <xprtrdma/rails/query.h>
#include <xprtrdma/rails/roots.h>

#include "nfsd.h"

#define CTIME		1700000000
#define OWN_SESSION	0x6f776e21
#define MOUNTS_SESSION	0x6d6d6d6d
#define CLIENT_ID	0x636c6964

struct nfsd nfsd;
static const __be32 *next, *end;
static __be32 reply[128], *at;
static struct nfsd_face *face;
static u32 sequences[64], last_session;

void nfsd_start(void)
{
	nfsd = (struct nfsd){ .root = {
		.version = 3, .handle_size = 7, .handle = "a root", .fsid = { 5 }, .fileid = 128,
		.ctime = CTIME * NSEC_PER_SEC, .uid = 1000, .gid = 100,
		.session = "mmmmmmmmmmmmmmmm", .server_owner = xprtrdma_query_hash_owner("head", 4),
	} };
}

void xprtrdma_mounts_attend(struct xprtrdma_link *link)
{
	struct xprtrdma_servers *servers = link->paths[0].selector.servers;
	u64 began = xprtrdma_now();

	if (!xprtrdma_roots_are_due(servers, &link->xprt.addr))
		return;
	if (nfsd.root.version && link->last_open.conn)
		xprtrdma_roots_add(servers, &link->xprt.addr, &nfsd.root);
	xprtrdma_roots_end_list(servers, &link->xprt.addr, began);
}

void xprtrdma_mounts_init(struct xprtrdma_link *link) {}
void xprtrdma_mounts_await(struct xprtrdma_link *link) {}

static u32 get(void)
{
	fake_check(next < end, "a query is too short");
	return ntohl(*next++);
}

static void expect(u32 word)
{
	fake_check(get() == word, "a query lacks %u", word);
}

static void skip(u32 words)
{
	while (words--)
		get();
}

static void put(u32 word, u32 times)
{
	while (times--)
		*at++ = htonl(word);
}

static u32 get_handle(void)
{
	expect(nfsd.root.handle_size);
	check_bytes("a file handle", next, nfsd.root.handle, xdr_align_size(nfsd.root.handle_size));
	skip(DIV_ROUND_UP(nfsd.root.handle_size, XDR_UNIT));
	return face->status;
}

static void put_hyper(u64 value)
{
	put(value >> 32, 1);
	put(value, 1);
}

static void answer3(u32 procedure)
{
	u32 status = get_handle();

	put(status, 1);
	if (procedure == NFS3PROC_ACCESS) {
		put(1, 22);
		put(get() & ~face->denied, 1);
	} else if (!status) {
		put(1, 11);
		put_hyper(nfsd.root.fsid[0]);
		put_hyper(nfsd.root.fileid + face->fileid);
		put(1, 4);
		put(CTIME + face->ctime, 1);
		put(0, 1);
	}
}

static u32 do_sequence(void)
{
	u32 session = get(), *sequence = &sequences[get() % ARRAY_SIZE(sequences)], number, slot;

	skip(2);
	number = get();
	slot = get();
	skip(2);
	if (session == MOUNTS_SESSION) {
		fake_check(slot > 65536, "a query takes a slot of the mount's session");
		return face->lacks_session ? NFS4ERR_BADSESSION : NFS4ERR_BADSLOT;
	}
	fake_check(session == OWN_SESSION && !slot && number == ++*sequence, "a SEQUENCE is wrong");
	put(0, 9);
	return 0;
}

static void do_exchange_id(void)
{
	skip(2);
	skip(get() / XDR_UNIT + 3);
	nfsd.clients++;
	put(CLIENT_ID, 2);
	put(7, 1);
	put(0, 4);
	put(4, 1);
	memcpy(at++, face->has_other_name ? "tail" : "head", 4);
	put(0, 2);
}

static void do_create_session(void)
{
	expect(CLIENT_ID);
	expect(CLIENT_ID);
	expect(7);
	expect(0);
	skip(2 * 7 + 3);
	nfsd.sessions++;
	sequences[++last_session % ARRAY_SIZE(sequences)] = 0;
	put(OWN_SESSION, 1);
	put(last_session, 3);
	put(0, 2 + 2 * 7);
}

static void do_getattr(void)
{
	put(get(), 1);
	put(get(), 1);
	put(get(), 1);
	put(36, 1);
	put_hyper(nfsd.root.fsid[0]);
	put_hyper(nfsd.root.fsid[1]);
	put_hyper(nfsd.root.fileid + face->fileid);
	put_hyper(CTIME + face->ctime);
	put(0, 1);
}

static u32 do_operation(u32 operation)
{
	switch (operation) {
	case OP_SEQUENCE:
		return do_sequence();
	case OP_PUTFH:
		return get_handle();
	case OP_EXCHANGE_ID:
		do_exchange_id();
		break;
	case OP_CREATE_SESSION:
		do_create_session();
		break;
	case OP_GETATTR:
		do_getattr();
		break;
	case OP_ACCESS:
		put(get() & ~face->denied, 2);
		break;
	case OP_DESTROY_SESSION:
		expect(OWN_SESSION);
		skip(3);
		nfsd.sessions--;
		break;
	default:
		fake_check(operation == OP_DESTROY_CLIENTID, "a query has operation %u", operation);
		expect(CLIENT_ID);
		expect(CLIENT_ID);
		nfsd.clients--;
	}
	return 0;
}

static void answer4(void)
{
	__be32 *head = at;
	u32 count, done, status = 0;

	expect(0);
	expect(nfsd.root.minor_version);
	count = get();
	put(0, 3);
	for (done = 0; done < count && !status; done++) {
		__be32 *result = at;

		put(get(), 2);
		status = do_operation(ntohl(*result));
		result[1] = htonl(status);
	}
	head[0] = htonl(status);
	head[2] = htonl(done);
	if (status)
		next = end;
}

struct kvec nfsd_answer(u32 rail, const void *call, u32 length)
{
	const __be32 *words = call;

	if (length < 10 * XDR_UNIT || ntohl(words[3]) != NFS_PROGRAM || !words[5])
		return (struct kvec){};
	next = words + 6;
	end = words + length / XDR_UNIT;
	face = &nfsd.faces[rail];
	face->calls++;
	expect(RPC_AUTH_UNIX);
	skip(3);
	expect(nfsd.root.uid);
	expect(nfsd.root.gid);
	skip(3);

	at = reply;
	*at++ = words[0];
	put(RPC_REPLY, 1);
	put(0, 4);
	fake_check(ntohl(words[4]) == nfsd.root.version, "a query has the wrong version");
	if (nfsd.root.version == 3)
		answer3(ntohl(words[5]));
	else
		answer4();
	fake_check(next == end, "a query is too long");
	return (struct kvec){ reply, (at - reply) * XDR_UNIT };
}
