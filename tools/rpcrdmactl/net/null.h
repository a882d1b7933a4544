/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_NULL_H
#define RPCRDMACTL_NULL_H

#include "session.h"

enum direction { TO_SERVER, TO_CLIENT };

/*
 * Makes the call, or else its reply, @size bytes long. Returns the round trip in
 * microseconds, or -1, after which the session is of no more use.
 */
int64_t session_call(struct session *session, enum direction large, unsigned int size,
		     int64_t deadline);

/* Did a call for a large reply fail because the server dislikes the means, not the size? */
bool session_declined(const struct session *session, unsigned int size);

#endif
