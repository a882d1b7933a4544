// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <json-c/json.h>
#include <stdarg.h>
#include <string.h>

#include "fail.h"

#define MESSAGE_SIZE 2048

static bool in_json;

void fail_set_json(bool json)
{
	in_json = json;
}

void fail(enum exit_code code, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	struct json_object *text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	text = in_json ? json_object_new_string(message) : NULL;
	if (text)
		printf("{\"healthy\":false,\"error\":%s}\n",
		       json_object_to_json_string_ext(text, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(text);
	errx(code, "%s", message);
}

void fail_errno(enum exit_code code, const char *format, ...)
{
	const char *words = strerror(errno);
	char message[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fail(code, "%s: %s", message, words);
}
