// SPDX-License-Identifier: GPL-2.0
/*
 * The RPC-over-RDMA client: loading and unloading.
 */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>
#include <rpcrdma/module.h>
#include <rpcrdma/version.h>

#include "base/tunables.h"
#include "base/workqueues.h"
#include "link/status.h"
#include "link/transport.h"
#include "rails/control.h"
#include "rdma/keys.h"

#define CREATE_TRACE_POINTS
#include "base/trace.h"

static int __init xprtrdma_init(void)
{
	int error = rpcrdma_check_alone();

	if (error)
		return error;
	rpcrdma_log_open();
	error = rpcrdma_history_open(&xprtrdma_status_operations, &xprtrdma_links);
	if (error)
		goto close_log;
	error = xprtrdma_workqueues_create();
	if (error)
		goto close_history;
	error = xprtrdma_tunables_register();
	if (error)
		goto destroy_workqueues;
	error = xprtrdma_keys_register();
	if (error)
		goto unregister_tunables;
	error = xprtrdma_control_register();
	if (error)
		goto unregister_keys;
	error = xprt_register_transport(&xprtrdma_transport_class);
	if (error)
		goto unregister_control;
	return 0;

unregister_control:
	xprtrdma_control_unregister();
unregister_keys:
	xprtrdma_keys_unregister();
unregister_tunables:
	xprtrdma_tunables_unregister();
destroy_workqueues:
	xprtrdma_workqueues_destroy();
close_history:
	rpcrdma_history_close();
close_log:
	rpcrdma_log_close();
	return error;
}

static void __exit xprtrdma_exit(void)
{
	xprt_unregister_transport(&xprtrdma_transport_class);
	xprtrdma_control_unregister();
	xprtrdma_keys_unregister();
	xprtrdma_tunables_unregister();
	xprtrdma_workqueues_destroy();
	rpcrdma_history_close();
	rpcrdma_log_close();
}

module_init(xprtrdma_init);
module_exit(xprtrdma_exit);
MODULE_DESCRIPTION("RPC-over-RDMA client transport");
MODULE_VERSION(RPCRDMA_RELEASE);
MODULE_LICENSE("GPL");
MODULE_ALIAS("rpcrdma6");
