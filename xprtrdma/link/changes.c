// SPDX-License-Identifier: GPL-2.0
/*
 * Which calls do harm if they run twice or late. All do that are not known not to.
 */
#include <linux/types.h>
#include <linux/nfs.h>
#include <linux/nfs3.h>
#include <linux/nfs4.h>
#include <linux/nfsacl.h>

#include "base/internals.h"
#include "changes.h"

#define V3(name) BIT_ULL(NFS3PROC_##name)
#define V4(name) BIT_ULL(NFSPROC4_CLNT_##name)

static const u64 harmless_v3 =
	V3(GETATTR) | V3(LOOKUP) | V3(ACCESS) | V3(READLINK) | V3(READ) | V3(READDIR) |
	V3(READDIRPLUS) | V3(FSSTAT) | V3(FSINFO) | V3(PATHCONF) | V3(COMMIT);

static const u64 harmless_v4 =
	V4(READ) | V4(COMMIT) | V4(FSINFO) | V4(RENEW) | V4(LOCKT) | V4(ACCESS) | V4(GETATTR) |
	V4(LOOKUP) | V4(LOOKUP_ROOT) | V4(PATHCONF) | V4(STATFS) | V4(READLINK) | V4(READDIR) |
	V4(SERVER_CAPS) | V4(GETACL) | V4(FS_LOCATIONS) | V4(SECINFO) | V4(FSID_PRESENT);

static bool xprtrdma_is_among(u32 procedure, u64 set)
{
	return procedure < 64 && set & BIT_ULL(procedure);
}

bool xprtrdma_is_changing(const struct rpc_task *task)
{
	const struct rpc_procinfo *procedure = task->tk_msg.rpc_proc;
	const struct rpc_clnt *client = task->tk_client;

	if (!procedure->p_proc)
		return false;
	/* From NFSv4.1 on, the session's slots see to it. */
	if (client->cl_prog == NFS_PROGRAM && client->cl_vers == 4)
		return !rpcrdma_clnt_has_session(client) &&
		       !xprtrdma_is_among(procedure->p_statidx, harmless_v4);
	if (client->cl_prog == NFS_PROGRAM && client->cl_vers == 3)
		return !xprtrdma_is_among(procedure->p_proc, harmless_v3);
	return client->cl_prog != NFS_ACL_PROGRAM || procedure->p_proc != ACLPROC3_GETACL;
}
