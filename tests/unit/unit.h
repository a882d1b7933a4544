/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, and messages composed word by word in separately allocated pages. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <rpcrdma/wire.h>

#define MESSAGE_SIZE 65536

struct message {
	struct page *pages[MESSAGE_SIZE / PAGE_SIZE];
	u32 length;
};

/* Empties @message, which is static and keeps its pages. */
static inline void message_reset(struct message *message)
{
	for (size_t i = 0; i < ARRAY_SIZE(message->pages); i++)
		if (!message->pages[i])
			message->pages[i] = calloc(1, PAGE_SIZE);
	message->length = 0;
}

static inline u8 *message_byte(const struct message *message, u32 offset)
{
	return (u8 *)message->pages[offset / PAGE_SIZE] + offset % PAGE_SIZE;
}

static inline void message_add(struct message *message, const u32 *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (int shift = 24; shift >= 0; shift -= 8)
			*message_byte(message, message->length++) = words[i] >> shift;
}

#define WORDS(message, ...) \
	message_add(message, (u32[]){ __VA_ARGS__ }, ARRAY_SIZE(((u32[]){ __VA_ARGS__ })))

#endif
