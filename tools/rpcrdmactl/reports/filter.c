// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "host/records.h"
#include "filter.h"

static bool fits(const char *pattern, const char *text)
{
	return text && (text_is(pattern, text) || !fnmatch(pattern, text, FNM_CASEFOLD | FNM_NOESCAPE));
}

/* A source is also known by its host alone. */
static bool fits_any(const char *pattern, struct json_object *list)
{
	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		struct phrase item = text_format("%s", json_object_get_string(json_object_array_get_idx(list, i)));
		char *export = strstr(item.text, ":/");

		if (fits(pattern, item.text))
			return true;
		if (export)
			*export = '\0';
		if (fits(pattern, item.text))
			return true;
	}
	return false;
}

static bool fits_row(const char *typed, struct json_object *row)
{
	static const char *const keys[] = { "side", "peer", "device", "protocol", "state", "last_cause" };
	struct phrase pattern = text_escape(typed);
	size_t length = strlen(pattern.text);

	/* As the shell completes a directory. */
	if (length > 1 && pattern.text[length - 1] == '/' && pattern.text[length - 2] != ':')
		pattern.text[length - 1] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (fits(pattern.text, doc_text(row, keys[i])))
			return true;
	return fits(pattern.text, records_host(row).text) ||
	       fits_any(pattern.text, doc_get(row, "mounts")) ||
	       fits_any(pattern.text, doc_get(row, "versions")) ||
	       fits_any(pattern.text, doc_get(row, "sources"));
}

bool filter_admits(char *const *patterns, struct json_object *row)
{
	while (*patterns && fits_row(*patterns, row))
		patterns++;
	return !*patterns;
}
