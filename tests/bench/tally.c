// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that adds up the instructions of a guest with one CPU. instructions.py
 * divides the guest's addresses among accounts, in a file that both have mapped.
 *
 * The core kernel has no account. It works for whichever code ran before it, so a
 * module pays for its locks, copies and sleeps, and Soft-RoCE for the IP stack.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "plugin.h"

#define MOST_RANGES 1024

/* What follows the accounts is no account, but a change of them. */
enum role { UNCOUNTED, HOST, ACCOUNTS, CORE = ACCOUNTS, TICK_BEGINS, INTERRUPT_ENDS };

static struct {
	uint64_t instructions[ACCOUNTS];
	uint64_t range_count;		/* written last, and once */
	struct {
		uint64_t start, role;	/* it ends where the next starts */
	} ranges[MOST_RANGES];
} *ledger;

struct block {
	uint64_t address;
	uint32_t length;
	int role;			/* negative until the ranges are known */
};

int qemu_plugin_version = 1;

static enum role role_of(uint64_t address)
{
	uint64_t index = ledger->range_count - 1;

	while (ledger->ranges[index].start > address)
		index--;
	return ledger->ranges[index].role;
}

static void on_run(unsigned int cpu, void *context)
{
	static enum role account, before_tick = CORE;
	struct block *block = context;

	if (!ledger->range_count)
		return;
	if (block->role < 0)
		block->role = role_of(block->address);
	if (block->role < ACCOUNTS) {
		account = block->role;
		before_tick = CORE;
	} else if (block->role == TICK_BEGINS && before_tick == CORE) {
		before_tick = account;
		account = UNCOUNTED;
	} else if (block->role == INTERRUPT_ENDS && before_tick != CORE) {
		account = before_tick;
		before_tick = CORE;
	}
	ledger->instructions[account] += block->length;
}

static void on_translation(uint64_t id, void *tb)
{
	struct block *block = malloc(sizeof(*block));

	if (!block)
		abort();
	*block = (struct block){ qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb), -1 };
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_run, 0, block);
}

/* Its argument is ledger=PATH. */
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	int file = argc == 1 ? open(argv[0] + strlen("ledger="), O_RDWR) : -1;

	ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (ledger == MAP_FAILED)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
