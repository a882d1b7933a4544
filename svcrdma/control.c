// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/net/svcrdma/control, through which the administrator drains a port or drops a
 * client's connections. Documentation/ABI/procfs-rpcrdma is the format.
 */
#include <linux/proc_fs.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>

#include "control.h"
#include "drain.h"

static struct proc_dir_entry *svcrdma_control_file;

static int svcrdma_control_show(struct seq_file *seq, void *unused)
{
	svcrdma_drain_show(seq);
	return 0;
}

static int svcrdma_control_drop(const char *text)
{
	struct sockaddr_storage client;
	struct svcrdma_conn *conn;
	int error = -ENOENT;

	if (!rpc_pton(&init_net, text, strlen(text), (struct sockaddr *)&client, sizeof(client)))
		return -EINVAL;
	mutex_lock(&svcrdma_conns.lock);
	list_for_each_entry(conn, &svcrdma_conns.members, node) {
		if (!rpc_cmp_addr((struct sockaddr *)&conn->peer, (struct sockaddr *)&client))
			continue;
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(CLIENT_DROPPED));
		error = 0;
	}
	mutex_unlock(&svcrdma_conns.lock);
	return error;
}

static int svcrdma_control_drain(bool drains, const char *device, const char *number)
{
	int error;
	u32 port;

	if (strlen(device) >= IB_DEVICE_NAME_MAX || kstrtou32(number, 10, &port) || !port)
		return -EINVAL;
	error = drains ? svcrdma_drain_begin(device, port) : svcrdma_drain_end(device, port);
	if (!error)
		pr_info("%*pE port %u is %s\n", (int)strlen(device), device, port,
			drains ? "drained: our clients leave it if they have another rail" :
				 "no longer drained");
	return error;
}

static int svcrdma_control_write(struct file *file, char *text, size_t length)
{
	int count, error = -EINVAL;
	char **words;

	if (!file_ns_capable(file, &init_user_ns, CAP_NET_ADMIN))
		return -EPERM;
	if (strlen(text) != length)
		return -EINVAL;
	words = argv_split(GFP_KERNEL, text, &count);
	if (!words)
		return -ENOMEM;
	if (count == 2 && !strcmp(words[0], "drop"))
		error = svcrdma_control_drop(words[1]);
	else if (count == 3 && (!strcmp(words[0], "drain") || !strcmp(words[0], "undrain")))
		error = svcrdma_control_drain(!strcmp(words[0], "drain"), words[1], words[2]);
	argv_free(words);
	return error;
}

int svcrdma_control_register(void)
{
	svcrdma_control_file = proc_create_net_single_write(KBUILD_MODNAME "/control", 0644,
							    init_net.proc_net, svcrdma_control_show,
							    svcrdma_control_write, NULL);
	return svcrdma_control_file ? 0 : -ENOMEM;
}

void svcrdma_control_unregister(void)
{
	proc_remove(svcrdma_control_file);
}
