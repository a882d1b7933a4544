// SPDX-License-Identifier: GPL-2.0
#include "causes.h"
#include "machine.h"

const char *side_name(enum side side)
{
	static const char *const names[] = { NULL, "client", "server" };

	return names[side];
}

const char *cause_reason_name(enum rpcrdma_reason reason)
{
	struct rpcrdma_cause cause = { .reason = reason };

	return rpcrdma_cause_meaning(&cause).name;
}

bool cause_find(const char *name, struct rpcrdma_cause *cause)
{
	for (u32 index = 0; index < RPCRDMA_CAUSE_INDEXES; index++) {
		if (!text_is(name, rpcrdma_cause_index_name(index)))
			continue;
		*cause = (struct rpcrdma_cause){ .reason = RPCRDMA_CAUSE_COMPLETION };
		if (index < RPCRDMA_REASONS)
			cause->reason = index;
		else
			cause->status = index - RPCRDMA_REASONS;
		return true;
	}
	return false;
}

bool cause_is_cut_short(const char *name)
{
	size_t length = strlen(name);
	bool begins_one = false;

	for (u32 index = 0; index < RPCRDMA_CAUSE_INDEXES; index++) {
		const char *whole = rpcrdma_cause_index_name(index);

		if (strncmp(whole, name, length))
			continue;
		if (!whole[length])
			return false;
		begins_one = true;
	}
	return begins_one;
}

const char *cause_words(const char *name)
{
	struct rpcrdma_cause cause;

	if (machine_cause_find(name))
		return machine_cause_find(name)->words;
	return cause_find(name, &cause) ? rpcrdma_cause_meaning(&cause).words :
					  "a cause that this release does not know";
}

enum rpcrdma_operation operation_find(const char *name)
{
	for (int operation = RPCRDMA_OP_NONE; operation < RPCRDMA_OPERATIONS; operation++)
		if (text_is(name, rpcrdma_operation_meaning(operation).name))
			return operation;
	return RPCRDMA_OP_NONE;
}
