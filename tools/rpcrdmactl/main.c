// SPDX-License-Identifier: GPL-2.0
/*
 * The command line.
 */
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <rpcrdma/version.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "doctor/doctor.h"
#include "explain/explain.h"
#include "net/ping.h"
#include "net/session.h"
#include "rails/drain.h"
#include "rails/rail.h"
#include "rails/reconnect.h"
#include "rails/specs_file.h"
#include "reports/history.h"
#include "reports/metrics.h"
#include "reports/status.h"
#include "reports/top.h"
#include "selftest/selftest.h"

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	int operands;		/* at most */
	int required;
	const char *needs;	/* those, in words */
	const char *letters;	/* of its options in long_options[] */
} commands[] = {
	{ "status", status_run, INT_MAX, 0, "", "jrwi" },
	{ "top", top_run, INT_MAX, 0, "", "jric" },
	{ "history", history_run, 0, 0, "", "jrS" },
	{ "ping", ping_run, 1, 1, "a SERVER", "jpcstf" },
	{ "doctor", doctor_run, 1, 0, "", "jrpf" },
	{ "explain", explain_run, INT_MAX, 0, "", "j" },
	{ "metrics", metrics_run, 0, 0, "", "jr" },
	{ "rail add", rail_add_run, 2, 2, "a SERVER and an ALTERNATE", "jfuPpb" },
	{ "rail del", rail_del_run, 2, 1, "a SERVER", "jfPp" },
	{ "rail list", rail_list_run, 0, 0, "", "jr" },
	{ "rail apply", rail_apply_run, 1, 0, "", "jn" },
	{ "reconnect", reconnect_run, 1, 1, "a SERVER", "jtTfPp" },
	{ "drain", drain_run, 1, 1, "a PORT", "jt" },
	{ "undrain", undrain_run, 1, 1, "a PORT", "j" },
	{ "drop", drop_run, 1, 1, "a CLIENT", "j" },
	{ "selftest", selftest_run, 1, 1, "a DIRECTORY", "jty" },
};

static const struct option long_options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "root", required_argument, NULL, 'r' },
	{ "watch", no_argument, NULL, 'w' },
	{ "interval", required_argument, NULL, 'i' },
	{ "since", required_argument, NULL, 'S' },
	{ "port", required_argument, NULL, 'p' },
	{ "count", required_argument, NULL, 'c' },
	{ "size", required_argument, NULL, 's' },
	{ "timeout", required_argument, NULL, 't' },
	{ "from", required_argument, NULL, 'f' },
	{ "to", required_argument, NULL, 'T' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "unsafe-resend", no_argument, NULL, 'u' },
	{ "tcp", no_argument, NULL, 'P' },
	{ "backup", no_argument, NULL, 'b' },
	{ "yes", no_argument, NULL, 'y' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const char help[] =
"Usage: rpcrdmactl COMMAND [OPTION]...\n"
"Look into NFS over RDMA, and steer it. Only selftest touches an NFS mount.\n"
"\n"
"Commands:\n"
"  status [FILTER]...  show each connection, and its mounts\n"
"  top [FILTER]...     show rates and times, by mount or by client\n"
"  history             show recent connections, losses and their causes\n"
"  ping SERVER         connect from user space and time RPC NULL calls\n"
"  doctor [SERVER]     find what is wrong, and say how to mend it\n"
"  explain [FILE]...   find the first cause in kernel logs, traces or a trace.dat\n"
"  metrics             print counters in the Prometheus text format\n"
"  rail add SERVER ALTERNATE\n"
"                      declare another address of the same server, to fail over to\n"
"  rail del SERVER [ALTERNATE]\n"
"                      withdraw it, or all of them\n"
"  rail list           show each rail's health and connections\n"
"  rail apply [FILE]   make the rails those of " RAILS_FILE ", or of FILE\n"
"  reconnect SERVER    move its connections to another rail, or renew them\n"
"  drain PORT          on a server: have our clients leave one of its RDMA ports\n"
"  undrain PORT        let them use it again\n"
"  drop CLIENT         on a server: end that client's connections\n"
"  selftest DIRECTORY  qualify the mount that it is on, and report for a bug tracker\n"
"\n"
"SERVER is a name or an address, as in head, 192.0.2.1:20049 or [2001:db8::1]:20049.\n"
"For rail and reconnect it has no port. PORT is a device, as in mlx5_0 or mlx5_0/2,\n"
"or one of this machine's addresses. FILTER is an address, a mount point, a device, a\n"
"state or an NFS version, with the shell's wildcards.\n"
"\n"
"Options:\n"
"  --json              print JSON\n"
"  --root DIR          status, top, history, doctor, metrics, rail list: read a copy\n"
"                      of /proc and /sys\n"
"  --watch             status: show it again and again\n"
"  --interval SECONDS  top, status with --watch: the pause (default 1)\n"
"  --since TIME        history: only from then on, as in 10m, 2h or 14:30\n"
"  --port PORT         ping, doctor: the server's port (default 20049)\n"
"                      with --tcp: its TCP port (default 2049)\n"
"  --count N           ping: calls of each size (default 3)\n"
"                      top: print so many reports, as plain text\n"
"  --size BYTES        ping: the size of the large calls (default: the path MTU)\n"
"  --timeout SECONDS   ping: the wait for the connection, and for each reply (default 5)\n"
"                      reconnect: the wait for the new connections (default 20)\n"
"                      drain: the wait for the clients to leave (default 30)\n"
"                      selftest: the wait for any progress (default 60)\n"
"  --from LOCAL        rail add, rail del, reconnect: the rail's local address\n"
"                      ping, doctor: the local address to test from\n"
"  --tcp               rail add: a rail over TCP, for when no RDMA rail works\n"
"                      rail del, reconnect: that rail\n"
"  --backup            rail add: use it only while no other rail of its kind works\n"
"  --unsafe-resend     rail add: let unanswered NFSv3 and v4.0 calls move to or from\n"
"                      this rail with any server, although one can then run twice,\n"
"                      or undo a later write\n"
"  --to ADDRESS        reconnect: keep every connection on this rail while it works\n"
"  --dry-run           rail apply: only show what the file declares\n"
"  --yes               selftest: break and move connections without asking\n"
"  -h, --help          print this help\n"
"  -V, --version       print the version\n"
"\n"
"Exit status: 0 if all is well, 1 if a problem was found, 2 for wrong use.\n";

static unsigned int parse_number(const char *name, unsigned int low, unsigned int high)
{
	char *end;
	unsigned long number = strtoul(optarg, &end, 10);

	if (!isdigit((unsigned char)*optarg) || *end || number < low || number > high)
		fail(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'", name, low, high,
		     text_escape(optarg).text);
	return number;
}

static const char *parse_root(void)
{
	struct stat status;

	if (stat(optarg, &status))
		fail_errno(EXIT_USAGE, "--root %s", text_escape(optarg).text);
	if (!S_ISDIR(status.st_mode))
		fail(EXIT_USAGE, "--root %s: not a directory", text_escape(optarg).text);
	return optarg;
}

static int flush_output(int code)
{
	if (fflush(stdout) || ferror(stdout))
		fail_errno(EXIT_PROBLEM, "cannot write the output");
	return code;
}

static void take_option(struct options *options, int letter, const char *word)
{
	switch (letter) {
	case 'j':
		options->json = true;
		fail_set_json(true);
		break;
	case 'r':
		options->root = parse_root();
		break;
	case 'w':
		options->watch = true;
		break;
	case 'i':
		options->interval_s = parse_number("interval", 1, 86400);
		break;
	case 'S':
		options->since = optarg;
		break;
	case 'p':
		options->port = parse_number("port", 1, UINT16_MAX);
		break;
	case 'c':
		options->count = parse_number("count", 1, 1000000);
		break;
	case 's':
		options->size = parse_number("size", SESSION_SMALL_CALL, SESSION_MAX_CALL);
		break;
	case 't':
		options->timeout_s = parse_number("timeout", 1, 600);
		break;
	case 'f':
		options->from = optarg;
		break;
	case 'T':
		options->alternate = optarg;
		break;
	case 'n':
		options->dry_run = true;
		break;
	case 'u':
		options->unsafe_resend = true;
		break;
	case 'P':
		options->tcp = true;
		break;
	case 'b':
		options->backup = true;
		break;
	case 'y':
		options->yes = true;
		break;
	case 'h':
		fputs(help, stdout);
		exit(flush_output(EXIT_HEALTHY));
	case 'V':
		puts("rpcrdmactl " RPCRDMA_RELEASE);
		exit(flush_output(EXIT_HEALTHY));
	case ':':
		fail(EXIT_USAGE, "%s needs a value", text_escape(word).text);
	default:
		fail(EXIT_USAGE, "unknown option '%s'; see --help", text_escape(word).text);
	}
}

/* Takes the one or two words of its name. */
static const struct command *take_command(char **argv)
{
	const char *word = argv[optind++];
	struct phrase name;

	if (!word)
		fail(EXIT_USAGE, "no command given; see --help");
	name = text_escape(word);
	if (text_is(word, "rail") && !argv[optind])
		fail(EXIT_USAGE, "rail needs one of add, del, list and apply");
	if (text_is(word, "rail"))
		text_append(&name, " %s", text_escape(argv[optind++]).text);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_is(name.text, commands[i].name))
			return &commands[i];
	fail(EXIT_USAGE, "unknown command '%s'; see --help", name.text);
}

static void take_operands(struct options *options, const struct command *command, int count,
			  char **words)
{
	if (count > command->operands)
		fail(EXIT_USAGE, "%s does not take '%s'", command->name,
		     text_escape(words[command->operands]).text);
	if (count < command->required)
		fail(EXIT_USAGE, "%s needs %s", command->name, command->needs);
	options->operand = words[0];
	options->operands = words;
	if (count > 1)
		options->alternate = words[1];
}

int main(int argc, char **argv)
{
	struct options options = { .root = "", .interval_s = 1 };
	const struct command *command;
	bool given[U8_MAX] = {};
	int letter, before = optind;

	/* Ahead of the other options, which can fail. */
	for (char **word = argv + 1; *word && !text_is(*word, "--"); word++)
		if (text_is(*word, "--json"))
			fail_set_json(true);
	while ((letter = getopt_long(argc, argv, ":hV", long_options, NULL)) != -1) {
		/* Within a group such as -xy, optind has not moved on yet. */
		bool unknown_letter = letter == '?' &&
				      (optind == before || strncmp(argv[optind - 1], "--", 2));
		char short_option[] = { '-', optopt, '\0' };

		take_option(&options, letter, unknown_letter ? short_option : argv[optind - 1]);
		given[letter] = true;
		before = optind;
	}
	command = take_command(argv);
	for (const struct option *option = long_options; option->name; option++)
		if (given[option->val] && !strchr(command->letters, option->val))
			fail(EXIT_USAGE, "%s does not take --%s", command->name, option->name);
	if (given['i'] && strchr(command->letters, 'w') && !options.watch)
		fail(EXIT_USAGE, "--interval needs --watch");

	take_operands(&options, command, argc - optind, argv + optind);
	return flush_output(command->run(&options));
}
