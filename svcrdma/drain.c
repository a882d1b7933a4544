// SPDX-License-Identifier: GPL-2.0
/*
 * The ports that the administrator drains; see <rpcrdma/drain.h>. They go by name, so a
 * drain outlasts its device's reset. A connection sends its notice at its next message or watch.
 */
#include <rpcrdma/drain.h>

#include "drain.h"

#define MAX_DRAINS 32

/* Changes take svcrdma_conns.lock too. A free entry has port 0. */
static DEFINE_SPINLOCK(svcrdma_drains_lock);
static struct svcrdma_drain {
	char device[IB_DEVICE_NAME_MAX];
	u32 port;
} svcrdma_drains[MAX_DRAINS];

static struct svcrdma_drain *svcrdma_drain_find(const char *device, u32 port)
{
	struct svcrdma_drain *drain;

	for (drain = svcrdma_drains; drain < svcrdma_drains + MAX_DRAINS; drain++)
		if (drain->port == port && !strcmp(drain->device, device))
			return drain;
	return NULL;
}

static void svcrdma_drain_mark(struct svcrdma_conn *conn)
{
	lockdep_assert_held(&svcrdma_conns.lock);
	WRITE_ONCE(conn->owes_drain_notice,
		   rpcrdma_lineage_is_given(&conn->claimed) &&
		   svcrdma_drain_find(conn->identity.device, conn->identity.port));
}

void svcrdma_drain_check(struct svcrdma_conn *conn)
{
	mutex_lock(&svcrdma_conns.lock);
	svcrdma_drain_mark(conn);
	mutex_unlock(&svcrdma_conns.lock);
}

static void svcrdma_drain_set(struct svcrdma_drain *drain, const char *device, u32 port)
{
	struct svcrdma_conn *conn;

	spin_lock(&svcrdma_drains_lock);
	strscpy(drain->device, device, sizeof(drain->device));
	drain->port = port;
	spin_unlock(&svcrdma_drains_lock);
	list_for_each_entry(conn, &svcrdma_conns.members, node)
		svcrdma_drain_mark(conn);
}

int svcrdma_drain_begin(const char *device, u32 port)
{
	struct svcrdma_drain *drain;

	mutex_lock(&svcrdma_conns.lock);
	drain = svcrdma_drain_find(device, port) ?: svcrdma_drain_find("", 0);
	if (drain)
		svcrdma_drain_set(drain, device, port);
	mutex_unlock(&svcrdma_conns.lock);
	return drain ? 0 : -ENOSPC;
}

int svcrdma_drain_end(const char *device, u32 port)
{
	struct svcrdma_drain *drain;

	mutex_lock(&svcrdma_conns.lock);
	drain = svcrdma_drain_find(device, port);
	if (drain)
		svcrdma_drain_set(drain, "", 0);
	mutex_unlock(&svcrdma_conns.lock);
	return drain ? 0 : -ENOENT;
}

void svcrdma_drain_show(struct seq_file *seq)
{
	struct svcrdma_drain *drain;

	spin_lock(&svcrdma_drains_lock);
	for (drain = svcrdma_drains; drain < svcrdma_drains + MAX_DRAINS; drain++) {
		if (!drain->port)
			continue;
		seq_puts(seq, "state=drained");
		rpcrdma_show_text(seq, "device", drain->device);
		seq_printf(seq, " port=%u\n", drain->port);
	}
	spin_unlock(&svcrdma_drains_lock);
}

/* Returns true for a rail check of a port that is drained. */
bool svcrdma_drain_covers(struct rdma_cm_id *id, const struct rdma_conn_param *request)
{
	bool is_drained;

	if (!rpcrdma_is_rail_check(request->private_data, request->private_data_len))
		return false;
	spin_lock(&svcrdma_drains_lock);
	is_drained = svcrdma_drain_find(id->device->name, id->port_num);
	spin_unlock(&svcrdma_drains_lock);
	return is_drained;
}
