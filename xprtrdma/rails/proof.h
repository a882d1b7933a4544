/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_PROOF_H
#define XPRTRDMA_RAILS_PROOF_H

#include <linux/kernel.h>
#include <rpcrdma/rails.h>

#define XPRTRDMA_HANDLE_SIZE	128
#define XPRTRDMA_SESSION_SIZE	16

/* The root of a mount, as NFS knows it. */
struct xprtrdma_root {
	u32 version, minor_version;
	u32 handle_size;
	u8 handle[XPRTRDMA_HANDLE_SIZE];
	u64 fsid[2];
	u64 fileid;
	s64 ctime;			/* in nanoseconds; the server's may be later by now */
	u32 uid, gid;			/* its owner's, in whose name we ask */
	bool is_kerberized;		/* so the server may refuse what we ask without */
	u8 session[XPRTRDMA_SESSION_SIZE];
	u32 server_owner;		/* a hash; zero if unknown */
};

enum xprtrdma_finding {
	XPRTRDMA_FOUND,
	XPRTRDMA_UNCLEAR,
	XPRTRDMA_REFUSED,
	XPRTRDMA_FOREIGN,		/* another file, or another server */
};

/* What one rail has shown of a root. */
struct xprtrdma_evidence {
	u64 number;			/* later evidence has a higher one; zero for none */
	enum xprtrdma_finding finding;
	bool knows_session;
	bool lacks_session;		/* neither, if it would not say */
	u32 access;			/* these two if it was found */
	s64 ctime;
};

/* From the best to the worst. */
enum xprtrdma_verdict {
	XPRTRDMA_PROVEN,
	XPRTRDMA_PLAUSIBLE,		/* as far as can be told without the mount's own rail */
	XPRTRDMA_UNSEEN,
	XPRTRDMA_NOT_EXPORTED,
	XPRTRDMA_WRONG_SERVER,
};

/* All the evidence on one root. That of rail 0 is the reference. */
struct xprtrdma_proof {
	struct xprtrdma_evidence evidence[RPCRDMA_MAX_RAILS];
	u64 doubted_by[RPCRDMA_MAX_RAILS];	/* the reference that had the rail asked again */
	u8 verdicts[RPCRDMA_MAX_RAILS];		/* enum xprtrdma_verdict */
	u8 settled;				/* a bit for each rail that is proven for good */
	u8 excused;				/* and for each that the last reference excused */
	bool has_excused;			/* a rail, as the root failed on rail 0 too */
};

void xprtrdma_proof_forget(struct xprtrdma_proof *proof, u32 rail);
void xprtrdma_proof_reopen(struct xprtrdma_proof *proof);
s64 xprtrdma_proof_least_ctime(const struct xprtrdma_proof *proof);
void xprtrdma_proof_judge(struct xprtrdma_proof *proof, u32 rail, bool is_own_address);
bool xprtrdma_proof_needs_reference(const struct xprtrdma_proof *proof, u32 rail);

#endif
