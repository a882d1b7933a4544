/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WRFAULT_H
#define WRFAULT_H

#include <linux/ptrace.h>
#include <rdma/ib_verbs.h>

#define UNUSED_KEY 0x7fffff00

/* Of the probed function, on x86-64. EL 8 lacks regs_get_kernel_argument(). */
static inline unsigned long wrfault_argument(const struct pt_regs *regs, unsigned int index)
{
	const unsigned long arguments[] = { regs->di, regs->si, regs->dx };

	return arguments[index];
}

/* Uses up one of a fault's count, if any is left. */
static inline bool wrfault_take(int *budget)
{
	int left = READ_ONCE(*budget);

	while (left > 0)
		if (try_cmpxchg(budget, &left, left - 1))
			return true;
	return false;
}

static inline void wrfault_count(int *counter)
{
	int count = READ_ONCE(*counter);

	while (!try_cmpxchg(counter, &count, count + 1))
		;
}

static inline bool wrfault_is_send(const struct ib_send_wr *wr)
{
	return wr->opcode == IB_WR_SEND || wr->opcode == IB_WR_SEND_WITH_INV;
}

static inline u32 wrfault_length(const struct ib_send_wr *wr)
{
	u32 length = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

/* The operations of a device that are replaced. */
struct wrfault_ops {
	int (*create_qp)(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata);
	int (*modify_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
	struct ib_mr *(*alloc_mr)(struct ib_pd *pd, enum ib_mr_type type, u32 max_num_sg);
	int (*map_mr_sg)(struct ib_mr *mr, struct scatterlist *sg, int count, unsigned int *offset);
	int (*post_send)(struct ib_qp *qp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad_wr);
};

/* device.c */
extern struct wrfault_ops wrfault_rxe;
int wrfault_device_start(void);
void wrfault_device_stop(void);

/* sendq.c */
int wrfault_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);
void wrfault_sendq_forget(const struct ib_qp *qp);
void wrfault_sendq_stop(void);

/* setup.c */
int wrfault_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata);
int wrfault_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
struct ib_mr *wrfault_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_num_sg);
void wrfault_setup_hurry(void);

/* spoil.c */
bool wrfault_is_long_enough(const struct ib_send_wr *wr);
int wrfault_spoil_start(void);
void wrfault_spoil_stop(void);

/* stale.c */
int wrfault_stale_start(void);
void wrfault_stale_stop(void);

#endif
