/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's links or connections, for its status file to walk.
 */
#ifndef RPCRDMA_ROSTER_H
#define RPCRDMA_ROSTER_H

#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

struct rpcrdma_roster {
	struct mutex lock;		/* held while a member is shown */
	struct list_head members;
};

#define RPCRDMA_ROSTER_INIT(name) { __MUTEX_INITIALIZER((name).lock), LIST_HEAD_INIT((name).members) }

static inline void rpcrdma_roster_add(struct rpcrdma_roster *roster, struct list_head *member)
{
	mutex_lock(&roster->lock);
	list_add_tail(member, &roster->members);
	mutex_unlock(&roster->lock);
}

static inline void rpcrdma_roster_remove(struct rpcrdma_roster *roster, struct list_head *member)
{
	mutex_lock(&roster->lock);
	list_del(member);
	mutex_unlock(&roster->lock);
}

static inline struct rpcrdma_roster *rpcrdma_roster_of(const struct seq_file *seq)
{
	return pde_data(file_inode(seq->file));
}

static inline void *rpcrdma_roster_start(struct seq_file *seq, loff_t *position)
{
	mutex_lock(&rpcrdma_roster_of(seq)->lock);
	return seq_list_start(&rpcrdma_roster_of(seq)->members, *position);
}

static inline void *rpcrdma_roster_next(struct seq_file *seq, void *member, loff_t *position)
{
	return seq_list_next(member, &rpcrdma_roster_of(seq)->members, position);
}

static inline void rpcrdma_roster_stop(struct seq_file *seq, void *member)
{
	mutex_unlock(&rpcrdma_roster_of(seq)->lock);
}

/* For a file whose data is the roster. */
#define RPCRDMA_ROSTER_OPERATIONS(show_member) {	\
	.start	= rpcrdma_roster_start,			\
	.next	= rpcrdma_roster_next,			\
	.stop	= rpcrdma_roster_stop,			\
	.show	= show_member,				\
}

#endif
