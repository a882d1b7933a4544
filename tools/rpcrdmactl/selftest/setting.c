// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <mntent.h>
#include <rpcrdma/version.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/ports.h"
#include "host/records.h"
#include "rails/specs.h"
#include "setting.h"

/* The rest of the first line that begins with @prefix, without quotes. */
static struct phrase read_value(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	struct phrase value = {};
	char line[256];

	while (file && !*value.text && fgets(line, sizeof(line), file)) {
		char *rest, *text = strncmp(line, prefix, strlen(prefix)) ? NULL :
				    strtok_r(line + strlen(prefix), "\"\r\n", &rest);

		if (text)
			value = text_escape(text);
	}
	if (file)
		fclose(file);
	return value;
}

static struct phrase describe_stack(void)
{
	struct phrase version = read_value("/sys/module/mlx5_core/version", "");

	if (!access("/sys/module/mlx_compat", F_OK))
		return text_format("NVIDIA OFED%s%s", *version.text ? " " : "", version.text);
	if (strchr(read_value("/sys/module/ib_core/taint", "").text, 'O'))
		return text_format("an out-of-tree RDMA core");
	return text_format("the kernel's own RDMA core");
}

void setting_add_software(struct json_object *doc)
{
	struct phrase version = read_value("/sys/module/xprtrdma/version", "");
	struct utsname system;

	uname(&system);
	doc_set_text(doc, "tool", RPCRDMA_RELEASE);
	doc_set_text(doc, "transport", records_in_tree_loaded("") ? "the in-tree rpcrdma" :
		     *version.text ? text_format("xprtrdma %s", version.text).text : "none");
	doc_set_text(doc, "system", read_value("/etc/os-release", "PRETTY_NAME=").text);
	doc_set_text(doc, "kernel", text_format("%s %s", text_escape(system.release).text,
						system.machine).text);
	doc_set_text(doc, "stack", describe_stack().text);
	doc_add_list(doc, "adapters");
}

void setting_add_adapters(struct json_object *doc)
{
	static const char *const attributes[][2] = {
		{ "model", "../../hca_type" }, { "board", "../../board_id" },
		{ "firmware", "../../fw_ver" }, { "link", "link_layer" }, { "rate", "rate" },
	};
	struct ports ports = ports_read("");

	for_each_port(port, &ports) {
		struct json_object *adapter = doc_append_object(doc_get(doc, "adapters"));
		char *uevent = records_path(port->directory, "../../device/uevent");

		doc_set_text(adapter, "name", port_name(port).text);
		doc_set_text(adapter, "state", port->state);
		doc_set_text(adapter, "driver", read_value(uevent, "DRIVER=").text);
		doc_set_text(adapter, "pci_id", read_value(uevent, "PCI_ID=").text);
		for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
			doc_set_text(adapter, attributes[i][0],
				     port_attribute(port, attributes[i][1]).text);
		free(uevent);
	}
	ports_free(&ports);
}

/* Empty unless these are the options of a mount over RDMA. */
static struct phrase find_server(char *options)
{
	struct mntent entry = { .mnt_opts = options };
	const char *address = hasmntopt(&entry, "addr");

	if (!address || !(hasmntopt(&entry, "proto=rdma") || hasmntopt(&entry, "proto=rdma6")))
		return (struct phrase){};
	address += strlen("addr=");
	return text_escape(text_format("%.*s", (int)strcspn(address, ","), address).text);
}

/* Visits each line of mountinfo. Unlike /proc/mounts, that tells a mount's device number. */
static void visit_mounts(struct json_object *mount, dev_t device,
			 void (*visit)(struct json_object *mount, bool is_it, char *point,
				       char *options))
{
	FILE *file = fopen("/proc/self/mountinfo", "re");
	char *line = NULL, *point;
	unsigned int major, minor;
	size_t size;

	while (file && getline(&line, &size, file) > 0) {
		if (sscanf(line, "%*u %*u %u:%u %*s %ms", &major, &minor, &point) != 3)
			continue;
		line[strcspn(line, "\n")] = '\0';
		visit(mount, makedev(major, minor) == device, text_unescape(point), strrchr(line, ' ') + 1);
		free(point);
	}
	free(line);
	if (file)
		fclose(file);
}

static void take_own(struct json_object *mount, bool is_it, char *point, char *options)
{
	(void)point;
	if (!is_it)
		return;
	doc_set_text(mount, "options", text_escape(options).text);
	doc_set_text(mount, "server", find_server(options).text);
}

static void take_affected(struct json_object *mount, bool is_it, char *point, char *options)
{
	(void)is_it;
	if (text_is(find_server(options).text, doc_text(mount, "server")))
		json_object_array_add(doc_get(mount, "affected"),
				      checked(json_object_new_string(text_escape(point).text)));
}

struct phrase setting_add_mount(struct run *run)
{
	struct phrase name = text_escape(run->options->operand);
	struct json_object *mount = doc_add_object(run->doc, "mount"), *rails, *rail;
	/* Opening it, unlike stat(), sets off the automounter. */
	int directory = open(run->options->operand, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (directory < 0 || fstat(directory, &status))
		return text_format("%s: %m", name.text);
	close(directory);
	visit_mounts(mount, status.st_dev, take_own);
	if (!doc_get(mount, "server"))
		return text_format("%s is not on an NFS mount over RDMA; mount with -o rdma,port=20049",
				   name.text);
	doc_add_list(mount, "affected");
	visit_mounts(mount, status.st_dev, take_affected);
	spec_make_canonical(mount);

	rails = run_records(run, "rails");
	doc_for_each(rail, rails)
		if (doc_number(rail, "pinned"))
			doc_set_number(mount, "pinned_rail", doc_number(rail, "rail"));
	json_object_put(rails);
	return (struct phrase){};
}
