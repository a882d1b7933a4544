// SPDX-License-Identifier: GPL-2.0
/* Switching stacks, in a way that ASan can follow. */
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include "fiber.h"

#define STACK_SIZE (256 * 1024)

struct fiber {
	ucontext_t context;
	void (*function)(void);
	const void *stack;
	size_t size;
};

static struct fiber program, *leaving, *arriving;

static void arrive(void *fake_stack)
{
	__sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->size);
}

/* ASan's swapcontext() would forget the red zones of a sleeping stack. */
static void pass(struct fiber *from, struct fiber *to)
{
	void *fake_stack;

	leaving = from;
	arriving = to;
	__sanitizer_start_switch_fiber(&fake_stack, to->stack, to->size);
	getcontext(&from->context);
	if (leaving == from)
		setcontext(&to->context);
	arrive(fake_stack);
}

static void begin(void)
{
	arrive(NULL);
	arriving->function();
}

struct fiber *fiber_create(void (*function)(void))
{
	struct fiber *fiber = malloc(sizeof(*fiber));
	void *stack = malloc(STACK_SIZE);

	*fiber = (struct fiber){ .function = function, .stack = stack, .size = STACK_SIZE };
	getcontext(&fiber->context);
	fiber->context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	makecontext(&fiber->context, begin, 0);
	return fiber;
}

void fiber_resume(struct fiber *fiber)
{
	pass(&program, fiber);
}

void fiber_yield(struct fiber *fiber)
{
	pass(fiber, &program);
}
