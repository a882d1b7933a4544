/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_DENTRIES_H
#define XPRTRDMA_LINK_DENTRIES_H

#include <linux/fs.h>

/*
 * The roots that NFS has added to a superblock for its mounts, which no iterator gives.
 * Returns a reference to the first from *@index on that is in use, and sets that.
 */
struct dentry *xprtrdma_dentries_get_root(struct super_block *super, u32 *index);

/*
 * No module can list mounts, so they are told by their references. Gets up to @room
 * subdirectories of @dir that are in use, and returns their count. Returns -EBUSY if anything
 * holds @dir but the caller, its superblock and its children, or if those are too many to tell.
 */
int xprtrdma_dentries_get_subdirs(struct dentry *dir, struct dentry **subdirs, u32 room);

#endif
