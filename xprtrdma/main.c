// SPDX-License-Identifier: GPL-2.0
/*
 * The RPC-over-RDMA client: loading and unloading.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <rpcrdma/module.h>
#include <rpcrdma/version.h>

#include "control.h"
#include "report.h"
#include "transport.h"
#include "tunables.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int __init xprtrdma_init(void)
{
	int error = rpcrdma_check_alone();

	if (error)
		return error;
	error = xprtrdma_report_start();
	if (error)
		return error;
	error = xprtrdma_link_create_workqueue();
	if (error)
		goto stop_reports;
	error = xprtrdma_conn_create_workqueue();
	if (error)
		goto destroy_link_queue;
	error = xprtrdma_tunables_register();
	if (error)
		goto destroy_conn_queue;
	error = xprtrdma_control_register();
	if (error)
		goto unregister_tunables;
	error = xprt_register_transport(&xprtrdma_transport_class);
	if (error)
		goto unregister_control;
	return 0;

unregister_control:
	xprtrdma_control_unregister();
unregister_tunables:
	xprtrdma_tunables_unregister();
destroy_conn_queue:
	xprtrdma_conn_destroy_workqueue();
destroy_link_queue:
	xprtrdma_link_destroy_workqueue();
stop_reports:
	xprtrdma_report_stop();
	return error;
}

static void __exit xprtrdma_exit(void)
{
	xprt_unregister_transport(&xprtrdma_transport_class);
	xprtrdma_control_unregister();
	xprtrdma_tunables_unregister();
	xprtrdma_conn_destroy_workqueue();
	xprtrdma_link_destroy_workqueue();
	xprtrdma_report_stop();
}

module_init(xprtrdma_init);
module_exit(xprtrdma_exit);
MODULE_DESCRIPTION("RPC-over-RDMA client transport");
MODULE_VERSION(RPCRDMA_RELEASE);
MODULE_LICENSE("GPL");
MODULE_ALIAS("rpcrdma6");
