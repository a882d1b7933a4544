/* SPDX-License-Identifier: GPL-2.0 */
/* NFS exports these, but declares them only to itself. */
#ifndef XPRTRDMA_LINK_NFS_EXPORTS_H
#define XPRTRDMA_LINK_NFS_EXPORTS_H

#include <linux/nfs_fs.h>

extern struct file_system_type nfs_fs_type, nfs4_fs_type;
void nfs4_schedule_session_recovery(struct nfs4_session *session, int error);
void nfs_put_client(struct nfs_client *client);

#endif
