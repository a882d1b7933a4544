// SPDX-License-Identifier: GPL-2.0
/*
 * The RPC-over-RDMA server: loading and unloading.
 */
#include <rpcrdma/disposal.h>
#include <rpcrdma/module.h>
#include <rpcrdma/version.h>

#include "backchannel.h"
#include "control.h"
#include "lineage.h"
#include "linger.h"
#include "listener.h"
#include "mtu.h"
#include "pool.h"
#include "proof.h"
#include "report.h"
#include "transport.h"
#include "tunables.h"
#include "watchdog.h"

static int __init svcrdma_init(void)
{
	int error = rpcrdma_check_alone();

	if (error)
		return error;
	error = svcrdma_report_start();
	if (error)
		return error;
	error = rpcrdma_poller_create_workqueue();
	if (error)
		goto stop_reports;
	error = rpcrdma_disposal_create_workqueues();
	if (error)
		goto destroy_poller_queue;
	error = svcrdma_watchdog_create_workqueue();
	if (error)
		goto destroy_disposal_queues;
	error = svcrdma_proof_create_workqueue();
	if (error)
		goto destroy_watchdog_queue;
	svcrdma_workqueue = alloc_workqueue("svcrdma", WQ_UNBOUND, 0);
	if (!svcrdma_workqueue) {
		error = -ENOMEM;
		goto destroy_proof_queue;
	}
	error = svcrdma_mtu_start();
	if (error)
		goto destroy_queue;
	error = svcrdma_tunables_register();
	if (error)
		goto stop_mtu;
	error = svcrdma_control_register();
	if (error)
		goto unregister_tunables;
	error = svcrdma_listener_register();
	if (error)
		goto unregister_control;
	error = xprt_register_transport(&svcrdma_backchannel_class);
	if (error)
		goto unregister_listeners;
	error = svc_reg_xprt_class(&svcrdma_transport_class);
	if (error)
		goto unregister_backchannel;
	return 0;

unregister_backchannel:
	xprt_unregister_transport(&svcrdma_backchannel_class);
unregister_listeners:
	svcrdma_listener_unregister();
unregister_control:
	svcrdma_control_unregister();
unregister_tunables:
	svcrdma_tunables_unregister();
stop_mtu:
	svcrdma_mtu_stop();
destroy_queue:
	destroy_workqueue(svcrdma_workqueue);
destroy_proof_queue:
	svcrdma_proof_destroy_workqueue();
destroy_watchdog_queue:
	svcrdma_watchdog_destroy_workqueue();
destroy_disposal_queues:
	rpcrdma_disposal_destroy_workqueues();
destroy_poller_queue:
	rpcrdma_poller_destroy_workqueue();
stop_reports:
	svcrdma_report_stop();
	return error;
}

/* Every connection that is left has been faulted, so its worker is queued and will finish. */
static void __exit svcrdma_exit(void)
{
	svc_unreg_xprt_class(&svcrdma_transport_class);
	xprt_unregister_transport(&svcrdma_backchannel_class);
	svcrdma_listener_unregister();
	svcrdma_control_unregister();
	svcrdma_tunables_unregister();
	svcrdma_mtu_stop();
	destroy_workqueue(svcrdma_workqueue);
	svcrdma_proof_destroy_workqueue();
	svcrdma_watchdog_destroy_workqueue();
	rpcrdma_disposal_destroy_workqueues();
	rpcrdma_poller_destroy_workqueue();
	svcrdma_pool_empty();
	svcrdma_linger_stop();
	svcrdma_lineage_forget_all();
	svcrdma_client_forget_all();
	svcrdma_report_stop();
}

module_init(svcrdma_init);
module_exit(svcrdma_exit);
MODULE_DESCRIPTION("RPC-over-RDMA server transport");
MODULE_VERSION(RPCRDMA_RELEASE);
MODULE_LICENSE("GPL");
