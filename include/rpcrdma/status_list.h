/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's links or connections, for its status file to walk.
 */
#ifndef RPCRDMA_STATUS_LIST_H
#define RPCRDMA_STATUS_LIST_H

#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

struct rpcrdma_status_list {
	struct mutex lock;		/* held while a member is shown */
	struct list_head members;
};

#define RPCRDMA_STATUS_LIST_INIT(name) \
	{ __MUTEX_INITIALIZER((name).lock), LIST_HEAD_INIT((name).members) }

static inline void rpcrdma_status_list_add(struct rpcrdma_status_list *list,
					   struct list_head *member)
{
	mutex_lock(&list->lock);
	list_add_tail(member, &list->members);
	mutex_unlock(&list->lock);
}

static inline void rpcrdma_status_list_remove(struct rpcrdma_status_list *list,
					      struct list_head *member)
{
	mutex_lock(&list->lock);
	list_del(member);
	mutex_unlock(&list->lock);
}

static inline struct rpcrdma_status_list *rpcrdma_status_list_of(const struct seq_file *seq)
{
	return pde_data(file_inode(seq->file));
}

static inline void *rpcrdma_status_list_start(struct seq_file *seq, loff_t *position)
{
	mutex_lock(&rpcrdma_status_list_of(seq)->lock);
	return seq_list_start(&rpcrdma_status_list_of(seq)->members, *position);
}

static inline void *rpcrdma_status_list_next(struct seq_file *seq, void *member, loff_t *position)
{
	return seq_list_next(member, &rpcrdma_status_list_of(seq)->members, position);
}

static inline void rpcrdma_status_list_stop(struct seq_file *seq, void *member)
{
	mutex_unlock(&rpcrdma_status_list_of(seq)->lock);
}

/* For a file whose data is the list. */
#define RPCRDMA_STATUS_LIST_OPERATIONS(show_member) {	\
	.start	= rpcrdma_status_list_start,			\
	.next	= rpcrdma_status_list_next,			\
	.stop	= rpcrdma_status_list_stop,			\
	.show	= show_member,				\
}

#endif
