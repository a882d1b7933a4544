// SPDX-License-Identifier: GPL-2.0
/*
 * Has this guest's connect requests rejected as stale. Each is sent to a service
 * that nobody offers, and the peer's rejection is relabelled when it arrives.
 * As with a stale request, the peer's listener never hears of it.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <rdma/ib_cm.h>

#include "wrfault.h"

#define PORT_MASK 0xffff
#define UNUSED_SERVICE cpu_to_be64(0x02ffffffffffffffULL)

static int stale_rejects;

module_param(stale_rejects, int, 0644);
MODULE_PARM_DESC(stale_rejects, "connect requests from here, to any port but 0, to have rejected as stale");

static int enter_send_request(struct kprobe *probe, struct pt_regs *regs)
{
	struct ib_cm_req_param *request = (void *)wrfault_argument(regs, 1);

	if ((be64_to_cpu(request->service_id) & PORT_MASK) && wrfault_take(&stale_rejects))
		request->service_id = UNUSED_SERVICE;
	return 0;
}

static int enter_event_handler(struct kprobe *probe, struct pt_regs *regs)
{
	struct ib_cm_id *id = (void *)wrfault_argument(regs, 0);
	struct ib_cm_event *event = (void *)wrfault_argument(regs, 1);

	if (event->event == IB_CM_REJ_RECEIVED && id->service_id == UNUSED_SERVICE)
		event->param.rej_rcvd.reason = IB_CM_REJ_STALE_CONN;
	return 0;
}

static struct kprobe *probes[] = {
	&(struct kprobe){ .symbol_name = "cma_ib_handler", .pre_handler = enter_event_handler },
	&(struct kprobe){ .symbol_name = "ib_send_cm_req", .pre_handler = enter_send_request },
};

int wrfault_stale_start(void)
{
	return register_kprobes(probes, ARRAY_SIZE(probes));
}

void wrfault_stale_stop(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
}
