// SPDX-License-Identifier: GPL-2.0
/*
 * The command line.
 */
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <rpcrdma/version.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "session.h"
#include "text.h"

enum operand { NO_OPERAND, OPTIONAL_OPERAND, REQUIRED_OPERAND };

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	enum operand operand;
	const char *letters;	/* of its options in long_options[] */
} commands[] = {
	{ "status", status_run, NO_OPERAND, "jrwi" },
	{ "history", history_run, NO_OPERAND, "jr" },
	{ "ping", ping_run, REQUIRED_OPERAND, "jpcst" },
	{ "doctor", doctor_run, OPTIONAL_OPERAND, "jrp" },
	{ "explain", explain_run, OPTIONAL_OPERAND, "j" },
	{ "metrics", metrics_run, NO_OPERAND, "jr" },
};

static const struct option long_options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "root", required_argument, NULL, 'r' },
	{ "watch", no_argument, NULL, 'w' },
	{ "interval", required_argument, NULL, 'i' },
	{ "port", required_argument, NULL, 'p' },
	{ "count", required_argument, NULL, 'c' },
	{ "size", required_argument, NULL, 's' },
	{ "timeout", required_argument, NULL, 't' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const char help[] =
"Usage: rpcrdmactl COMMAND [OPTION]...\n"
"Look into NFS over RDMA. No command touches an NFS mount.\n"
"\n"
"Commands:\n"
"  status              show each connection\n"
"  history             show recent connections, losses and their causes\n"
"  ping SERVER         connect from user space and time RPC NULL calls\n"
"  doctor [SERVER]     find what is wrong, and say how to mend it\n"
"  explain [FILE]      find the first cause in a kernel log, a trace or a trace.dat\n"
"  metrics             print counters in the Prometheus text format\n"
"\n"
"SERVER is a name or an address, as in head, 192.0.2.1:20049 or [2001:db8::1]:20049.\n"
"\n"
"Options:\n"
"  --json              print JSON\n"
"  --root DIR          status, history, doctor, metrics: read a copy of /proc and /sys\n"
"  --watch             status: show it again and again\n"
"  --interval SECONDS  status: the pause of --watch (default 1)\n"
"  --port PORT         ping, doctor: the server's port (default 20049)\n"
"  --count N           ping: calls of each size (default 3)\n"
"  --size BYTES        ping: the size of the large calls (default: the path MTU)\n"
"  --timeout SECONDS   ping: the wait for the connection, and for each reply (default 5)\n"
"  -h, --help          print this help\n"
"  -V, --version       print the version\n"
"\n"
"Exit status: 0 if all is well, 1 if a problem was found, 2 for wrong use.\n";

static unsigned int parse_number(const char *name, unsigned int low, unsigned int high)
{
	char *end;
	unsigned long number = strtoul(optarg, &end, 10);

	if (!isdigit((unsigned char)*optarg) || *end || number < low || number > high)
		errx(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'", name, low, high,
		     text_escape(optarg).text);
	return number;
}

static const char *parse_root(void)
{
	struct stat status;

	if (stat(optarg, &status))
		err(EXIT_USAGE, "--root %s", text_escape(optarg).text);
	if (!S_ISDIR(status.st_mode))
		errx(EXIT_USAGE, "--root %s: not a directory", text_escape(optarg).text);
	return optarg;
}

static int flush_output(int code)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_PROBLEM, "cannot write the output");
	return code;
}

static void take_option(struct options *options, int letter, const char *word)
{
	switch (letter) {
	case 'j':
		options->json = true;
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
	case 'h':
		fputs(help, stdout);
		exit(flush_output(EXIT_HEALTHY));
	case 'V':
		puts("rpcrdmactl " RPCRDMA_RELEASE);
		exit(flush_output(EXIT_HEALTHY));
	case ':':
		errx(EXIT_USAGE, "%s needs a value", text_escape(word).text);
	default:
		errx(EXIT_USAGE, "unknown option '%s'; see --help", text_escape(word).text);
	}
}

static const struct command *find_command(const char *name)
{
	if (!name)
		errx(EXIT_USAGE, "no command given; see --help");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_is(name, commands[i].name))
			return &commands[i];
	errx(EXIT_USAGE, "unknown command '%s'; see --help", text_escape(name).text);
}

int main(int argc, char **argv)
{
	struct options options = { .root = "", .interval_s = 1, .timeout_s = 5, .count = 3 };
	const struct command *command;
	bool given[U8_MAX] = {};
	int letter, before = optind;

	while ((letter = getopt_long(argc, argv, ":hV", long_options, NULL)) != -1) {
		/* Within a group such as -xy, optind has not moved on yet. */
		bool unknown_letter = letter == '?' &&
				      (optind == before || strncmp(argv[optind - 1], "--", 2));
		char short_option[] = { '-', optopt, '\0' };

		take_option(&options, letter, unknown_letter ? short_option : argv[optind - 1]);
		given[letter] = true;
		before = optind;
	}
	command = find_command(argv[optind++]);
	for (const struct option *option = long_options; option->name; option++)
		if (given[option->val] && !strchr(command->letters, option->val))
			errx(EXIT_USAGE, "%s does not take --%s", command->name, option->name);
	if (given['i'] && !options.watch)
		errx(EXIT_USAGE, "--interval needs --watch");

	if (command->operand != NO_OPERAND && optind < argc)
		options.operand = argv[optind++];
	if (optind < argc)
		errx(EXIT_USAGE, "%s does not take '%s'", command->name,
		     text_escape(argv[optind]).text);
	if (command->operand == REQUIRED_OPERAND && !options.operand)
		errx(EXIT_USAGE, "%s needs a SERVER", command->name);
	return flush_output(command->run(&options));
}
