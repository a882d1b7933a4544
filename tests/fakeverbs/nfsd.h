/* SPDX-License-Identifier: GPL-2.0 */
/* What each rail's server says when it is asked about the mount's root. */
#ifndef NFSD_H
#define NFSD_H

#include <xprtrdma/rails/proof.h>

#include "message.h"

/* All zero for the mount's own server, with a root that has not changed. */
struct nfsd_face {
	u32 status;			/* for the root's file handle */
	u32 denied;			/* bits of ACCESS */
	s32 ctime;			/* in seconds after what NFS has cached */
	u32 fileid;			/* added to the root's */
	bool lacks_session;
	bool has_other_name;
	u32 calls;
};

struct nfsd {
	struct xprtrdma_root root;	/* the mount has none if its version is zero */
	struct nfsd_face faces[FAKE_RAILS];
	u32 clients, sessions;		/* that the transport has made and not destroyed */
};

extern struct nfsd nfsd;

void nfsd_start(void);
/* Returns the reply, which the next use overwrites. It is empty if the call is no query. */
struct kvec nfsd_answer(u32 rail, const void *call, u32 length);

#endif
