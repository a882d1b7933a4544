// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>

#include "ports.h"
#include "records.h"

/* Addresses fill the table from its start. */
#define GIDS_SEARCHED 32

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Calls @visit for each entry of a directory, in order. A missing directory has none. */
static void list(const char *parent, const char *name,
		 void (*visit)(void *context, const char *directory, const char *entry),
		 void *context)
{
	char *directory = records_path(parent, name);
	struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_visible, versionsort);

	for (int i = 0; i < count; i++) {
		visit(context, directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	free(directory);
}

struct phrase port_attribute(const struct port *port, const char *name)
{
	return records_first_line(port->directory, name);
}

/* IPoIB and iWARP interfaces hang off the adapter, and count its ports from zero. */
static void consider_interface(void *context, const char *directory, const char *name)
{
	struct port *port = context;
	struct phrase file = text_format("../../device/net/%s/dev_port", name);

	(void)directory;
	if (!*port->interface && text_is(port_attribute(port, file.text).text,
					 text_format("%u", port->number - 1).text))
		text_copy(port->interface, text_escape(name).text);
}

static void find_interface(struct port *port)
{
	text_copy(port->interface, port_attribute(port, "gid_attrs/ndevs/0").text);
	if (!*port->interface)
		text_copy(port->interface, port_attribute(port, "../../parent").text);
	if (!*port->interface)
		list(port->directory, "../../device/net", consider_interface, port);
}

static bool lacks_address(const struct port *port)
{
	if (!text_is(port_attribute(port, "link_layer").text, "Ethernet") ||
	    strstr(port_attribute(port, "../../node_type").text, "RNIC"))
		return false;
	for (int i = 0; i < GIDS_SEARCHED; i++) {
		struct phrase gid = port_attribute(port, text_format("gids/%d", i).text);

		if (gid.text[strspn(gid.text, "0:")] && strncmp(gid.text, "fe80:", 5))
			return false;
	}
	return true;
}

struct search {
	struct ports ports;
	const char *device;
};

static void add_port(void *context, const char *directory, const char *number)
{
	struct search *search = context;
	struct ports *ports = &search->ports;
	struct phrase state;
	struct port *port;

	ports->all = checked(reallocarray(ports->all, ports->count + 1, sizeof(*port)));
	port = &ports->all[ports->count++];
	*port = (struct port){ .directory = records_path(directory, number),
			       .number = atoi(number) };
	text_copy(port->device, text_escape(search->device).text);
	state = port_attribute(port, "state");
	text_copy(port->state, state.text + strspn(state.text, "0123456789: "));
	port->active = text_is(port->state, "ACTIVE") || text_is(port->state, "ACTIVE_DEFER");
	port->lacks_address = lacks_address(port);
	find_interface(port);
}

static void add_device(void *context, const char *directory, const char *device)
{
	struct search *search = context;

	search->device = device;
	list(directory, text_format("%s/ports", device).text, add_port, search);
}

struct ports ports_read(const char *root)
{
	struct search search = {};

	list(root, "sys/class/infiniband", add_device, &search);
	return search.ports;
}

static void count_device(void *context, const char *directory, const char *device)
{
	(void)directory;
	(void)device;
	++*(unsigned int *)context;
}

unsigned int ports_count_devices(const char *root)
{
	unsigned int count = 0;

	list(root, "sys/class/infiniband", count_device, &count);
	return count;
}

void ports_free(struct ports *ports)
{
	for_each_port(port, ports)
		free(port->directory);
	free(ports->all);
}

struct phrase port_name(const struct port *port)
{
	struct phrase name = text_format("%s port %u", port->device, port->number);

	if (*port->interface)
		text_append(&name, " (%s)", port->interface);
	return name;
}
