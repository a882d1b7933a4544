// SPDX-License-Identifier: GPL-2.0
/* The words of the line protocol. Bytes are lower-case hex, or "-" for none. */
#include <netdb.h>

#include "peer.h"

static char *arguments;

void *allocate(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	if (!memory)
		err(1, "calloc");
	return memory;
}

const char *begin_command(char *line)
{
	arguments = line;
	return next_word();
}

const char *next_word(void)
{
	if (!arguments)
		errx(1, "missing argument");
	return strsep(&arguments, " ");
}

uint64_t next_number(void)
{
	const char *word = next_word();
	char *end;
	uint64_t number = strtoull(word, &end, 0);

	if (end == word || *end)
		errx(1, "not a number: %s", word);
	return number;
}

static uint8_t nibble(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	if (digit < 'a' || digit > 'f')
		errx(1, "not a hex digit: %c", digit);
	return digit - 'a' + 10;
}

/* The caller owns the result. */
struct bytes next_bytes(void)
{
	const char *word = next_word();
	size_t digits = strcmp(word, "-") ? strlen(word) : 0;
	struct bytes bytes = { allocate(digits / 2), digits / 2 };

	if (digits % 2)
		errx(1, "odd number of hex digits");
	for (size_t i = 0; i < bytes.length; i++)
		bytes.data[i] = nibble(word[2 * i]) << 4 | nibble(word[2 * i + 1]);
	return bytes;
}

struct sockaddr_storage next_address(void)
{
	struct addrinfo *found, hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct sockaddr_storage address = {};
	const char *host = next_word();

	if (getaddrinfo(host, next_word(), &hints, &found))
		errx(1, "not an address and a port: %s", host);
	memcpy(&address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return address;
}

void end_line_with(const void *data, size_t length)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *bytes = data;

	fputs(length ? " " : " -", stdout);
	for (size_t i = 0; i < length; i++) {
		putchar_unlocked(digits[bytes[i] >> 4]);
		putchar_unlocked(digits[bytes[i] & 15]);
	}
	putchar('\n');
}
