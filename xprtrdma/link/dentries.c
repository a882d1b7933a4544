// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the dentries that mounts may have as their roots, by the dcache's private lists.
 */
#include <linux/fs.h>
#include <rpcrdma/compat.h>

#include "dentries.h"

/* They are counted under a spinlock. */
#define MOST_CHILDREN 4096

/* A dentry's own lock comes before the list's, so one that is locked has to wait for another time. */
static struct dentry *xprtrdma_dentries_try_get(struct dentry *dentry)
{
	struct dentry *found;

	if (!spin_trylock(&dentry->d_lock))
		return NULL;
	found = (int)d_count(dentry) > 0 && d_really_is_positive(dentry) ? dget_dlock(dentry) : NULL;
	spin_unlock(&dentry->d_lock);
	return found;
}

struct dentry *xprtrdma_dentries_get_root(struct super_block *super, u32 *index)
{
	struct dentry *dentry, *found = NULL;
	u32 passed = 0;

	compat_lock_roots(super);
	compat_for_each_root(dentry, super) {
		found = passed++ < *index ? NULL : xprtrdma_dentries_try_get(dentry);
		if (found)
			break;
	}
	compat_unlock_roots(super);
	*index = passed - 1;
	return found;
}

static bool xprtrdma_dentries_is_mere_parent(struct dentry *dir)
{
	struct dentry *child;
	u32 children = 0;

	lockdep_assert_held(&dir->d_lock);
	compat_for_each_child(child, dir)
		if (++children > MOST_CHILDREN)
			return false;
	/* Newer kernels keep NFS's first root in s_root, where older ones have a dummy. */
	return d_count(dir) == children + 1 + (dir == dir->d_sb->s_root);
}

int xprtrdma_dentries_get_subdirs(struct dentry *dir, struct dentry **subdirs, u32 room)
{
	struct dentry *child;
	int count = -EBUSY;

	spin_lock(&dir->d_lock);
	if (!xprtrdma_dentries_is_mere_parent(dir))
		goto unlock;
	count = 0;
	compat_for_each_child(child, dir) {
		if (count == room)
			break;
		spin_lock_nested(&child->d_lock, DENTRY_D_LOCK_NESTED);
		if (d_is_dir(child) && (int)d_count(child) > 0)
			subdirs[count++] = dget_dlock(child);
		spin_unlock(&child->d_lock);
	}
unlock:
	spin_unlock(&dir->d_lock);
	return count;
}
