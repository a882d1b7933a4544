/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A screen that is drawn again and again, and leaves the terminal as it was.
 */
#ifndef RPCRDMACTL_TERMINAL_H
#define RPCRDMACTL_TERMINAL_H

#include "base/text.h"

struct terminal_size {
	unsigned int columns, lines;
};

enum terminal_news { TERMINAL_DUE, TERMINAL_REDRAW, TERMINAL_QUIT };

bool terminal_is_there(void);
/* Until the program exits. */
void terminal_take(void);
/* Begins a new screen. */
struct terminal_size terminal_clear(void);
enum terminal_news terminal_wait(int64_t deadline);

#endif
