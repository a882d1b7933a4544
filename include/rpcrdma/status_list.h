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

void rpcrdma_status_list_add(struct rpcrdma_status_list *list, struct list_head *member);
void rpcrdma_status_list_remove(struct rpcrdma_status_list *list, struct list_head *member);
void *rpcrdma_status_list_start(struct seq_file *seq, loff_t *position);
void *rpcrdma_status_list_next(struct seq_file *seq, void *member, loff_t *position);
void rpcrdma_status_list_stop(struct seq_file *seq, void *member);

/* For a file whose data is the list. */
#define RPCRDMA_STATUS_LIST_OPERATIONS(show_member) {	\
	.start	= rpcrdma_status_list_start,			\
	.next	= rpcrdma_status_list_next,			\
	.stop	= rpcrdma_status_list_stop,			\
	.show	= show_member,				\
}

#endif
