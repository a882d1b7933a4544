// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "exports.h"
#include "records.h"

static bool is_kerberos_only(char *flavours)
{
	const char *flavour;

	while ((flavour = strsep(&flavours, ":")))
		if (strncmp(flavour, "krb5", strlen("krb5")))
			return false;
	return true;
}

/* What follows a sec= holds for its flavours, which start from what came before (exports(5)). */
static bool needs_secure_calls(char *options)
{
	bool secure = true, any_flavours = false, plain = true;
	char *option;

	while ((option = strsep(&options, ",)"))) {
		if (text_is(option, "secure") || text_is(option, "insecure")) {
			secure = text_is(option, "secure");
		} else if (!strncmp(option, "sec=", strlen("sec="))) {
			if (any_flavours && plain && secure)
				return true;
			any_flavours = true;
			plain = !is_kerberos_only(option + strlen("sec="));
		}
	}
	return plain && secure;
}

/* "PATH CLIENT(OPTIONS)". The client gss/krb5 is another way to ask for Kerberos. */
static void take_line(struct json_object *paths, char *line)
{
	char *rest, *path = strtok_r(line, " \t\r\n", &rest);
	char *client = strtok_r(NULL, " \t\r\n", &rest);
	char *options = client ? strchr(client, '(') : NULL;

	if (options && *path == '/' && strncmp(client, "gss/", strlen("gss/")) &&
	    needs_secure_calls(options + 1))
		doc_set_flag(paths, text_escape(text_unescape(path)).text, true);
}

int exports_read_secure(const char *root, struct json_object *paths)
{
	char *name = records_path(root, EXPORTS_TABLE), *line = NULL;
	FILE *table = fopen(name, "re");
	size_t size;
	int error = 0;

	while (table && getline(&line, &size, table) > 0)
		take_line(paths, line);
	if (table ? ferror(table) : errno != ENOENT)
		error = errno;
	if (table)
		fclose(table);
	free(line);
	free(name);
	return error;
}
