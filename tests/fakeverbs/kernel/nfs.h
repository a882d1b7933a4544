/* SPDX-License-Identifier: GPL-2.0 */
/* NFS's numbers, and what only has to compile of its client. */
#ifndef KERNEL_NFS_H
#define KERNEL_NFS_H

enum { NFS_PORT = 2049, NFS3PROC_GETATTR = 1, NFS3PROC_ACCESS = 4, NFSPROC4_COMPOUND = 1, SP4_NONE = 0 };
enum {
	OP_ACCESS = 3, OP_GETATTR = 9, OP_PUTFH = 22, OP_EXCHANGE_ID = 42, OP_CREATE_SESSION,
	OP_DESTROY_SESSION, OP_SEQUENCE = 53, OP_DESTROY_CLIENTID = 57,
};

enum {
	NFS4ERR_PERM = 1, NFS4ERR_NOENT, NFS4ERR_ACCESS = 13, NFS4ERR_STALE = 70,
	NFS4ERR_BADHANDLE = 10001, NFS4ERR_SERVERFAULT = 10006, NFS4ERR_DELAY = 10008,
	NFS4ERR_GRACE = 10013, NFS4ERR_WRONGSEC = 10016, NFS4ERR_MINOR_VERS_MISMATCH = 10021,
	NFS4ERR_BADSESSION = 10052, NFS4ERR_BADSLOT, NFS4ERR_CONN_NOT_BOUND_TO_SESSION = 10055,
};

enum {
	FATTR4_WORD0_FSID = 1 << 8, FATTR4_WORD0_FILEID = 1 << 20, FATTR4_WORD1_TIME_METADATA = 1 << 20,
};

struct nfs_client {
	void *cl_session, *cl_serverowner;
};

struct super_block;

struct dentry {
	spinlock_t d_lock;
};

struct hlist_bl_node;

#define hlist_bl_lock(...) ((void)0)
#define hlist_bl_unlock(...) ((void)0)
#define hlist_bl_for_each_entry(entry, node, ...) for ((entry) = NULL, (node) = NULL; node;)
#define spin_trylock(...) false
#define d_count(...) 0
#define dget_dlock(dentry) (dentry)

#endif
