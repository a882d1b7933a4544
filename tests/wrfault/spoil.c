// SPDX-License-Identifier: GPL-2.0
/*
 * Spoils requests on their way into Soft-RoCE, so that the provider and the
 * peer raise real errors, and tampers with the completions that come back.
 * For the benchmark, it can also count the work that passes.
 *
 * All of this runs in kprobes.
 */
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "wrfault.h"

#define TOO_MANY_SGES 1000
/* Not too many SGEs, as for a Receive: 6.1 reads them all before it checks their number. */
#define UNSUPPORTED_OPCODE IB_WR_LSO

static int short_recv, bad_rkey, bad_lkey, fail_qp, lose_flush, length_status;
static int fail_cq, fail_mr, fail_post_recv, fail_post_send, repeat_flush;
static int qp_fatal, qp_request_error, qp_access_error, cq_error;
static int awaited_status;
static unsigned int min_length;
static bool counting;
static int requests, registrations, completions;

module_param(short_recv, int, 0644);
MODULE_PARM_DESC(short_recv, "Receives to shrink: a length error here, an invalid request at the peer");
module_param(bad_rkey, int, 0644);
MODULE_PARM_DESC(bad_rkey, "RDMA Reads and Writes to give a wrong rkey: a remote access error");
module_param(bad_lkey, int, 0644);
MODULE_PARM_DESC(bad_lkey, "Sends to give a wrong lkey: a local protection error");
module_param(fail_qp, int, 0644);
MODULE_PARM_DESC(fail_qp, "queue pair creations to fail");
module_param(fail_cq, int, 0644);
MODULE_PARM_DESC(fail_cq, "completion queue creations to fail");
module_param(fail_mr, int, 0644);
MODULE_PARM_DESC(fail_mr, "memory region allocations to fail");
module_param(fail_post_recv, int, 0644);
MODULE_PARM_DESC(fail_post_recv, "Receives for the driver to refuse");
module_param(fail_post_send, int, 0644);
MODULE_PARM_DESC(fail_post_send, "Sends for the driver to refuse");
module_param(qp_fatal, int, 0644);
MODULE_PARM_DESC(qp_fatal, "fatal queue pair events to raise, which hardware does and rxe does not");
module_param(qp_request_error, int, 0644);
MODULE_PARM_DESC(qp_request_error, "events to raise as for a peer's invalid request");
module_param(qp_access_error, int, 0644);
MODULE_PARM_DESC(qp_access_error, "events to raise as for a peer's wrong key");
module_param(cq_error, int, 0644);
MODULE_PARM_DESC(cq_error, "completion queue error events to raise");
module_param(repeat_flush, int, 0644);
MODULE_PARM_DESC(repeat_flush, "flush completions to deliver twice, as some drivers have");
module_param(lose_flush, int, 0644);
MODULE_PARM_DESC(lose_flush, "flush completions to swallow, as some drivers have");
module_param(length_status, int, 0644);
MODULE_PARM_DESC(length_status, "failed completions to report as LOC_LEN_ERR, which hardware raises and rxe does not");
module_param(awaited_status, int, 0644);
MODULE_PARM_DESC(awaited_status, "an ib_wc_status; becomes 0 once a completion has carried it");
module_param(min_length, uint, 0644);
MODULE_PARM_DESC(min_length, "leave alone send-queue requests shorter than this");
module_param(counting, bool, 0644);
MODULE_PARM_DESC(counting, "count in the next three; exact on one CPU");
module_param(requests, int, 0444);
MODULE_PARM_DESC(requests, "work requests posted to connected queue pairs, Receives included");
module_param(registrations, int, 0444);
MODULE_PARM_DESC(registrations, "of those, the memory registrations");
module_param(completions, int, 0444);
MODULE_PARM_DESC(completions, "completions polled");

/* What to put back on return: callers reuse their work requests. */
struct undo {
	u32 *field[2];
	u32 value[2];
	int count;
};

static void overwrite(struct kretprobe_instance *call, u32 *field, u32 value)
{
	struct undo *undo = (struct undo *)call->data;

	undo->field[undo->count] = field;
	undo->value[undo->count++] = *field;
	*field = value;
}

static void spoil(struct kretprobe_instance *call, int *budget, u32 *field, u32 value)
{
	((struct undo *)call->data)->count = 0;
	overwrite(call, field, value);
	--*budget;
}

static int restore(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct undo *undo = (struct undo *)call->data;

	while (undo->count--)
		*undo->field[undo->count] = undo->value[undo->count];
	return 0;
}

static bool is_connected_qp(struct pt_regs *regs)
{
	return ((struct ib_qp *)wrfault_argument(regs, 0))->qp_type == IB_QPT_RC;
}

bool wrfault_is_long_enough(const struct ib_send_wr *wr)
{
	return wr->num_sge && wrfault_length(wr) >= min_length;
}

static void count_receives(const struct ib_recv_wr *wr)
{
	for (; counting && wr; wr = wr->next)
		requests++;
}

static void count_sends(const struct ib_send_wr *wr)
{
	for (; counting && wr; wr = wr->next) {
		requests++;
		registrations += wr->opcode == IB_WR_REG_MR;
	}
}

static int enter_post_recv(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct ib_recv_wr *wr = (void *)wrfault_argument(regs, 1);

	if (!is_connected_qp(regs) || !wr->num_sge)
		return 1;
	count_receives(wr);
	if (fail_post_recv > 0) {
		spoil(call, &fail_post_recv, (u32 *)&wr->num_sge, TOO_MANY_SGES);
		return 0;
	}
	if (short_recv <= 0)
		return 1;
	spoil(call, &short_recv, &wr->sg_list[0].length, 16);
	overwrite(call, (u32 *)&wr->num_sge, 1);
	return 0;
}

/* A probe can run as an NMI does, where no handler may. An adapter's events come as interrupts. */
struct interrupt {
	struct irq_work work;
	struct ib_qp *qp;
};

static void raise_qp_event(struct ib_qp *qp, int *left, enum ib_event_type type)
{
	if (*left > 0 && qp->event_handler) {
		--*left;
		qp->event_handler(&(struct ib_event){ qp->device, { .qp = qp }, type }, qp->qp_context);
	}
}

static void raise_events(struct irq_work *work)
{
	struct ib_qp *qp = container_of(work, struct interrupt, work)->qp;
	struct ib_cq *cq = qp->send_cq;

	raise_qp_event(qp, &qp_fatal, IB_EVENT_QP_FATAL);
	raise_qp_event(qp, &qp_request_error, IB_EVENT_QP_REQ_ERR);
	raise_qp_event(qp, &qp_access_error, IB_EVENT_QP_ACCESS_ERR);
	if (cq_error > 0 && cq->event_handler) {
		cq_error--;
		cq->event_handler(&(struct ib_event){ qp->device, { .cq = cq }, IB_EVENT_CQ_ERR },
				  cq->cq_context);
	}
}

static DEFINE_PER_CPU(struct interrupt, interrupts);

/* It comes as the probe returns, while the poster still keeps @qp alive. */
static void interrupt_this_cpu(struct ib_qp *qp)
{
	if (qp_fatal <= 0 && qp_request_error <= 0 && qp_access_error <= 0 && cq_error <= 0)
		return;
	this_cpu_ptr(&interrupts)->qp = qp;
	irq_work_queue(&this_cpu_ptr(&interrupts)->work);
}

static int enter_post_send(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct ib_send_wr *wr = (void *)wrfault_argument(regs, 1);

	if (!is_connected_qp(regs))
		return 1;
	count_sends(wr);
	interrupt_this_cpu((struct ib_qp *)wrfault_argument(regs, 0));
	for (; wr; wr = wr->next) {
		bool is_rdma = wr->opcode == IB_WR_RDMA_READ || wr->opcode == IB_WR_RDMA_WRITE;
		bool is_send = wrfault_is_send(wr);

		if (!(is_rdma || is_send) || !wrfault_is_long_enough(wr))
			continue;
		if (is_rdma && bad_rkey > 0) {
			struct ib_rdma_wr *rdma = container_of(wr, struct ib_rdma_wr, wr);

			spoil(call, &bad_rkey, &rdma->rkey, UNUSED_KEY);
			return 0;
		}
		if (is_send && fail_post_send > 0) {
			spoil(call, &fail_post_send, (u32 *)&wr->opcode, UNSUPPORTED_OPCODE);
			return 0;
		}
		if (is_send && bad_lkey > 0) {
			spoil(call, &bad_lkey, &wr->sg_list[0].lkey, UNUSED_KEY);
			overwrite(call, (u32 *)&wr->send_flags, wr->send_flags & ~IB_SEND_INLINE);
			return 0;
		}
	}
	return 1;
}

static int enter_create_qp(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct ib_qp_init_attr *attr = (void *)wrfault_argument(regs, 1);

	if (fail_qp <= 0 || attr->qp_type != IB_QPT_RC)
		return 1;
	spoil(call, &fail_qp, &attr->cap.max_send_wr, INT_MAX);
	return 0;
}

static int enter_create_cq(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct ib_cq_init_attr *attr = (void *)wrfault_argument(regs, 1);

	if (fail_cq <= 0)
		return 1;
	spoil(call, &fail_cq, &attr->cqe, INT_MAX);
	return 0;
}

/* Asks for a type that rxe lacks. There is nothing to put back. */
static int enter_alloc_mr(struct kretprobe_instance *call, struct pt_regs *regs)
{
	if (fail_mr > 0) {
		fail_mr--;
		regs->si = IB_MR_TYPE_INTEGRITY;
	}
	return 1;
}

struct poll {
	struct ib_wc *wc;
	int room;
};

static int enter_poll_cq(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(struct poll *)call->data = (struct poll){ (void *)wrfault_argument(regs, 2),
						    wrfault_argument(regs, 1) };
	/* A full batch would leave no room for a repeat. The caller polls again for the rest. */
	if (repeat_flush > 0)
		regs->si = DIV_ROUND_UP(wrfault_argument(regs, 1), 2);
	return lose_flush <= 0 && repeat_flush <= 0 && length_status <= 0 && !awaited_status &&
	       !counting;
}

static int leave_poll_cq(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct poll *poll = (struct poll *)call->data;
	struct ib_wc *wc = poll->wc;
	int polled = regs_return_value(regs), kept = 0, i;

	for (i = 0; i < polled; i++) {
		bool flushed = wc[i].status == IB_WC_WR_FLUSH_ERR;

		completions += counting;
		if (awaited_status && wc[i].status == awaited_status)
			awaited_status = 0;
		if (flushed && lose_flush > 0) {
			lose_flush--;
			continue;
		}
		if (!flushed && wc[i].status != IB_WC_SUCCESS && length_status > 0) {
			length_status--;
			wc[i].status = IB_WC_LOC_LEN_ERR;
		}
		wc[kept++] = wc[i];
	}
	for (i = kept - 1; i >= 0 && kept < poll->room && repeat_flush > 0; i--) {
		if (wc[i].status == IB_WC_WR_FLUSH_ERR) {
			repeat_flush--;
			wc[kept++] = wc[i];
		}
	}
	if (polled > 0)
		regs_set_return_value(regs, kept);
	return 0;
}

#define PROBE(symbol, enter, leave) (&(struct kretprobe){	\
	.kp.symbol_name = symbol,				\
	.entry_handler = enter,					\
	.handler = leave,					\
	.data_size = sizeof(struct undo),			\
	.maxactive = 64,					\
})

static struct kretprobe *probes[] = {
	PROBE("rdma_rxe:rxe_post_recv", enter_post_recv, restore),
	PROBE("rdma_rxe:rxe_post_send", enter_post_send, restore),
	PROBE("rdma_rxe:rxe_create_qp", enter_create_qp, restore),
	PROBE("rdma_rxe:rxe_create_cq", enter_create_cq, restore),
	PROBE("rdma_rxe:rxe_alloc_mr", enter_alloc_mr, restore),
	PROBE("rdma_rxe:rxe_poll_cq", enter_poll_cq, leave_poll_cq),
};

int wrfault_spoil_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(interrupts, cpu).work = IRQ_WORK_INIT_HARD(raise_events);
	return register_kretprobes(probes, ARRAY_SIZE(probes));
}

void wrfault_spoil_stop(void)
{
	unregister_kretprobes(probes, ARRAY_SIZE(probes));
}
