// SPDX-License-Identifier: GPL-2.0
/*
 * Adding to, removing from and walking the list behind a status file.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/status_list.h>

void rpcrdma_status_list_add(struct rpcrdma_status_list *list, struct list_head *member)
{
	mutex_lock(&list->lock);
	list_add_tail(member, &list->members);
	mutex_unlock(&list->lock);
}

void rpcrdma_status_list_remove(struct rpcrdma_status_list *list, struct list_head *member)
{
	mutex_lock(&list->lock);
	list_del(member);
	mutex_unlock(&list->lock);
}

static struct rpcrdma_status_list *rpcrdma_status_list_of(const struct seq_file *seq)
{
	return compat_pde_data(file_inode(seq->file));
}

void *rpcrdma_status_list_start(struct seq_file *seq, loff_t *position)
{
	mutex_lock(&rpcrdma_status_list_of(seq)->lock);
	return seq_list_start(&rpcrdma_status_list_of(seq)->members, *position);
}

void *rpcrdma_status_list_next(struct seq_file *seq, void *member, loff_t *position)
{
	return seq_list_next(member, &rpcrdma_status_list_of(seq)->members, position);
}

void rpcrdma_status_list_stop(struct seq_file *seq, void *member)
{
	mutex_unlock(&rpcrdma_status_list_of(seq)->lock);
}
