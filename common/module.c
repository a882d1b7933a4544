// SPDX-License-Identifier: GPL-2.0
/*
 * Refusing to load beside the in-tree module.
 */
#include <rpcrdma/internals.h>
#include <rpcrdma/module.h>

/*
 * SUNRPC takes one RDMA transport of each kind, and the in-tree module claims
 * them all. Not EEXIST: modprobe takes that for "loaded already", and succeeds.
 */
int rpcrdma_check_alone(void)
{
	if (!rpcrdma_module_is_loaded("rpcrdma"))
		return 0;
	pr_err("the in-tree rpcrdma module is loaded. Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', then load this module again. If nfsd has NFS/RDMA clients, reboot instead\n");
	return -EBUSY;
}
