// SPDX-License-Identifier: GPL-2.0
#include "causes.h"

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
	const char *unknown = rpcrdma_status_meaning(U32_MAX).name;

	*cause = (struct rpcrdma_cause){ .reason = RPCRDMA_CAUSE_COMPLETION };
	for (;; cause->status++) {
		const char *candidate = rpcrdma_status_meaning(cause->status).name;

		if (text_is(name, candidate))
			return true;
		if (text_is(unknown, candidate))
			break;
	}
	cause->status = 0;
	for (cause->reason = RPCRDMA_CAUSE_NONE; cause->reason < RPCRDMA_REASONS; cause->reason++)
		if (text_is(name, cause_reason_name(cause->reason)))
			return true;
	return false;
}

const char *cause_words(const char *name)
{
	struct rpcrdma_cause cause;

	return cause_find(name, &cause) ? rpcrdma_cause_meaning(&cause).words :
					  "a cause that this release does not know";
}
