// SPDX-License-Identifier: GPL-2.0
#include <mntent.h>
#include <stdlib.h>

#include "mounts.h"
#include "records.h"

static void add_mount(struct json_object *mounts, const char *source, const char *point,
		      char *options)
{
	struct json_object *mount = doc_append_object(mounts), *set = doc_add_object(mount, "options");
	struct phrase path = text_escape(point);
	size_t length = strlen(path.text);
	char *value;

	while (length > 1 && path.text[length - 1] == '/')
		path.text[--length] = '\0';
	doc_set_text(mount, "point", path.text);
	doc_set_text(mount, "source", text_escape(source).text);
	while ((value = strsep(&options, ",\r"))) {
		const char *name = strsep(&value, "=");

		doc_set_text(set, name, value ? text_escape(value).text : "true");
	}
}

/* A line is of fields such as TARGET=/mnt. Those of other filesystems name no address. */
static void read_utab(struct json_object *mounts, FILE *file)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, file) > 0) {
		char *rest = line, *value, *source = NULL, *point = NULL, *options = NULL;

		while ((value = strsep(&rest, " \r\n"))) {
			const char *name = strsep(&value, "=");

			source = text_is(name, "SRC") ? value : source;
			point = text_is(name, "TARGET") ? value : point;
			options = text_is(name, "ATTRS") ? value : options;
		}
		if (source && point && options && strstr(options, "addr="))
			add_mount(mounts, text_unescape(source), text_unescape(point), options);
	}
	free(line);
}

struct json_object *mounts_read(const char *root, const char *table)
{
	struct json_object *mounts = doc_new_list();
	char *path = records_path(root, table);
	FILE *file = setmntent(path, "re");
	struct mntent *entry;

	free(path);
	if (!file)
		return mounts;
	if (text_is(table, MOUNTS_UTAB))
		read_utab(mounts, file);
	while ((entry = getmntent(file)))
		if (text_is(entry->mnt_type, "nfs") || text_is(entry->mnt_type, "nfs4"))
			add_mount(mounts, entry->mnt_fsname, entry->mnt_dir, entry->mnt_opts);
	endmntent(file);
	return mounts;
}

const char *mount_option(struct json_object *mount, const char *name)
{
	return doc_text(doc_get(mount, "options"), name);
}

bool mount_is_rdma(struct json_object *mount)
{
	const char *protocol = mount_option(mount, "proto");

	return protocol ? !strncmp(protocol, "rdma", strlen("rdma")) : !!mount_option(mount, "rdma");
}

bool mount_uses(struct json_object *mount, struct json_object *row)
{
	const char *address = mount_option(mount, "addr"), *version = mount_option(mount, "vers");
	struct phrase host = records_host(row);

	/* Only some name the scope of a link-local address. */
	return address && version && mount_is_rdma(mount) && records_side(row) == SIDE_CLIENT &&
	       strcspn(address, "%") == strcspn(host.text, "%") &&
	       !strncmp(address, host.text, strcspn(address, "%")) &&
	       (!doc_get(row, "version") || doc_number(row, "version") == atoi(version));
}

void mounts_attach(struct json_object *mounts, struct json_object *row)
{
	struct json_object *mount;

	doc_for_each(mount, mounts) {
		if (!mount_uses(mount, row))
			continue;
		if (!doc_get(row, "mounts")) {
			doc_add_list(row, "mounts");
			doc_add_list(row, "versions");
			doc_add_list(row, "sources");
		}
		doc_add_distinct(doc_get(row, "mounts"), doc_text_or(mount, "point", "-"));
		doc_add_distinct(doc_get(row, "versions"), mount_option(mount, "vers"));
		doc_add_distinct(doc_get(row, "sources"), doc_text_or(mount, "source", "-"));
	}
}
