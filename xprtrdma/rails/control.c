// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/net/xprtrdma/rails, through which each network namespace's administrator
 * sees and changes its rails. Documentation/ABI/procfs-rpcrdma is the format.
 */
#include <linux/ctype.h>
#include <linux/proc_fs.h>
#include <linux/user_namespace.h>
#include <net/ipv6.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>
#include <rpcrdma/event.h>

#include "base/clock.h"
#include "base/tunables.h"
#include "control.h"
#include "roots.h"

/* A rail that nobody has heard from for so many rounds of pings is not called up. */
#define STALE_ROUNDS 3

struct xprtrdma_net {
	struct xprtrdma_servers servers;
	struct proc_dir_entry *directory;	/* the initial namespace has the history's */
	struct proc_dir_entry *file;
};

static unsigned int xprtrdma_net_id;

static struct xprtrdma_net *xprtrdma_control_of(struct net *net)
{
	return net_generic(net, xprtrdma_net_id);
}

struct xprtrdma_servers *xprtrdma_servers_of(struct net *net)
{
	return &xprtrdma_control_of(net)->servers;
}

static void xprtrdma_control_show_users(struct seq_file *seq, const struct xprtrdma_rails *rails,
					u32 number)
{
	const struct xprtrdma_rail_user *user;
	u32 connections = 0, moving = 0, stayed = 0;

	list_for_each_entry(user, &rails->users, node) {
		/* A rail user whose rail was deleted counts as moving from the first. */
		bool stranded = user->rail == XPRTRDMA_NO_RAIL && user->connected;

		connections += user->rail == number && user->connected;
		stayed += user->rail == number && user->connected && user->failed_moves;
		if (user->rail == number || (!number && user->rail == XPRTRDMA_NO_RAIL))
			moving += user->ordered || user->moving || stranded;
	}
	seq_printf(seq, " connections=%u", connections);
	rpcrdma_show_nonzero(seq, "moving", moving);
	rpcrdma_show_nonzero(seq, "stayed", stayed);
}

static void xprtrdma_control_show_health(struct seq_file *seq, const struct xprtrdma_rails *rails,
					 u32 number)
{
	static const char *const healths[] = {
		[XPRTRDMA_RAIL_UNTRIED] = "untried",
		[XPRTRDMA_RAIL_UP] = "up",
		[XPRTRDMA_RAIL_HEALING] = "healing",
		[XPRTRDMA_RAIL_SLOW] = "slow",
		[XPRTRDMA_RAIL_DRAINED] = "drained",
		[XPRTRDMA_RAIL_DOWN] = "down",
		[XPRTRDMA_RAIL_WRONG] = "wrong",
	};
	const struct xprtrdma_rail *rail = &rails->rail[number];
	u64 tried_at = max(rail->tried_at, rail->answered_at), now = xprtrdma_now();
	u32 stale_ms = STALE_ROUNDS * xprtrdma_tunable(rail_ping_ms);
	enum xprtrdma_health health = rail->health;
	u64 since = rail->since;

	if (health == XPRTRDMA_RAIL_UP && stale_ms && now > tried_at + stale_ms &&
	    !xprtrdma_rails_is_used(rails, number)) {
		health = XPRTRDMA_RAIL_UNTRIED;
		since = tried_at + stale_ms;
	}
	seq_printf(seq, " health=%s health_ms=%llu", healths[health], now - since);
	rpcrdma_show_cause(seq, "cause", &(struct rpcrdma_cause){ rail->fault });
	if (tried_at)
		seq_printf(seq, " tried_ms=%llu", now - tried_at);
	if (rail->health <= XPRTRDMA_RAIL_SLOW)
		rpcrdma_show_nonzero(seq, "round_trip_ms", rail->round_trip);
	rpcrdma_show_nonzero(seq, "falls", rail->falls);
}

static void xprtrdma_control_show_rail(struct seq_file *seq, const struct xprtrdma_server *server,
				       u32 number)
{
	const struct xprtrdma_rail_spec *spec = &server->specs[number];

	seq_printf(seq, "rail=%u", number);
	rpcrdma_show_address(seq, "server", &server->specs[0].to);
	rpcrdma_show_address(seq, "address", &spec->to);
	rpcrdma_show_address(seq, "from", &spec->from);
	rpcrdma_show_nonzero(seq, "tcp_port", spec->tcp_port);
	rpcrdma_show_nonzero(seq, "backup", spec->is_backup);
	rpcrdma_show_nonzero(seq, "unsafe_resend", spec->unsafe_resend);
	rpcrdma_show_nonzero(seq, "automatic", spec->is_automatic);
	xprtrdma_control_show_health(seq, &server->rails, number);
	rpcrdma_show_text(seq, "proof", xprtrdma_roots_proof_name(server, number));
	rpcrdma_show_nonzero(seq, "pinned", server->rails.pinned == number);
	xprtrdma_control_show_users(seq, &server->rails, number);
	seq_putc(seq, '\n');
}

static int xprtrdma_control_show(struct seq_file *seq, void *unused)
{
	struct xprtrdma_servers *servers = xprtrdma_servers_of(seq_file_single_net(seq));
	struct xprtrdma_server *server;
	u32 number;

	spin_lock(&servers->lock);
	list_for_each_entry(server, &servers->list, node)
		xprtrdma_for_each_rail(number, &server->rails)
			xprtrdma_control_show_rail(seq, server, number);
	spin_unlock(&servers->lock);
	return 0;
}

/* Returns "" at the end. */
static const char *xprtrdma_control_take_word(char **text)
{
	if (!*text)
		return "";
	*text = skip_spaces(*text);
	return strsep(text, " \t");
}

static bool xprtrdma_control_take_option(const char *word, struct xprtrdma_rail_spec *spec)
{
	if (!strcmp(word, "unsafe-resend"))
		spec->unsafe_resend = true;
	else if (!strcmp(word, "backup"))
		spec->is_backup = true;
	else
		return strstarts(word, "tcp=") && !kstrtou16(word + 4, 10, &spec->tcp_port) &&
		       spec->tcp_port;
	return true;
}

/* Cuts them off the end of @text. */
static void xprtrdma_control_take_options(char *text, struct xprtrdma_rail_spec *spec)
{
	size_t at;

	for (at = strlen(strim(text)); at; at--)
		if (isspace(text[at - 1]) && xprtrdma_control_take_option(strim(text + at), spec))
			text[at - 1] = '\0';
}

/* If no word is left, @address stays empty. */
static bool xprtrdma_control_take_address(struct net *net, char **text,
					  struct sockaddr_storage *address)
{
	const char *word = xprtrdma_control_take_word(text);

	return !*word ||
	       rpc_pton(net, word, strlen(word), (struct sockaddr *)address, sizeof(*address));
}

/* The RDMA core takes a wildcard or loopback address for this host, whose nfsd is another server. */
static bool xprtrdma_control_is_remote(const struct sockaddr_storage *address)
{
	__be32 v4 = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
	int type;

	if (address->ss_family == AF_INET)
		return v4 && !ipv4_is_loopback(v4) && !ipv4_is_multicast(v4) && !ipv4_is_lbcast(v4);
	type = ipv6_addr_type(&((const struct sockaddr_in6 *)address)->sin6_addr);
	return (type & IPV6_ADDR_UNICAST) && !(type & IPV6_ADDR_LOOPBACK);
}

static int xprtrdma_control_write(struct file *file, char *text, size_t length)
{
	struct net *net = seq_file_single_net(file->private_data);
	struct xprtrdma_servers *servers = xprtrdma_servers_of(net);
	struct sockaddr_storage address = {};
	struct xprtrdma_rail_spec spec = {};
	const char *command;

	if (!file_ns_capable(file, net->user_ns, CAP_NET_ADMIN))
		return -EPERM;
	if (strlen(text) != length || strchr(strim(text), '\n'))
		return -EINVAL;
	xprtrdma_control_take_options(text, &spec);
	command = xprtrdma_control_take_word(&text);
	if (!xprtrdma_control_take_address(net, &text, &address) || !address.ss_family ||
	    !xprtrdma_control_take_address(net, &text, &spec.to) ||
	    !xprtrdma_control_take_address(net, &text, &spec.from) ||
	    *xprtrdma_control_take_word(&text) ||
	    (spec.from.ss_family && spec.from.ss_family != spec.to.ss_family))
		return -EINVAL;

	if (!strcmp(command, "add") && xprtrdma_control_is_remote(&spec.to))
		return xprtrdma_server_add_rail(servers, &address, &spec);
	if (spec.unsafe_resend || spec.is_backup || (spec.tcp_port && !spec.to.ss_family))
		return -EINVAL;
	if (!strcmp(command, "reconnect"))
		return xprtrdma_server_reconnect(servers, &address, &spec);
	if (!strcmp(command, "probe") && !spec.to.ss_family)
		return xprtrdma_server_ask(servers, &address, XPRTRDMA_ASK_PROBE);
	if (!strcmp(command, "drop") && !spec.to.ss_family)
		return xprtrdma_server_ask(servers, &address, XPRTRDMA_ASK_DROP);
	if (!strcmp(command, "del") && spec.to.ss_family)
		return xprtrdma_server_delete_rail(servers, &address, &spec);
	return -EINVAL;
}

static void __net_exit xprtrdma_control_exit(struct net *net)
{
	struct xprtrdma_net *control = xprtrdma_control_of(net);

	proc_remove(control->file);
	proc_remove(control->directory);
	xprtrdma_servers_clear(&control->servers);
}

static int __net_init xprtrdma_control_init(struct net *net)
{
	struct xprtrdma_net *control = xprtrdma_control_of(net);

	xprtrdma_servers_init(&control->servers);
	if (!net_eq(net, &init_net)) {
		control->directory = proc_net_mkdir(net, KBUILD_MODNAME, net->proc_net);
		if (!control->directory)
			return -ENOMEM;
	}
	/* The capability decides who may write: a new namespace's root may have no uid yet. */
	control->file = proc_create_net_single_write(KBUILD_MODNAME "/rails", 0666, net->proc_net,
						     xprtrdma_control_show, xprtrdma_control_write,
						     NULL);
	if (!control->file) {
		proc_remove(control->directory);
		return -ENOMEM;
	}
	return 0;
}

static struct pernet_operations xprtrdma_control_operations = {
	.init	= xprtrdma_control_init,
	.exit	= xprtrdma_control_exit,
	.id	= &xprtrdma_net_id,
	.size	= sizeof(struct xprtrdma_net),
};

int xprtrdma_control_register(void)
{
	return register_pernet_subsys(&xprtrdma_control_operations);
}

void xprtrdma_control_unregister(void)
{
	unregister_pernet_subsys(&xprtrdma_control_operations);
}
