/* SPDX-License-Identifier: GPL-2.0 */
/* What tally.c uses of QEMU's plugin interface, whose header Debian does not ship. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stddef.h>
#include <stdint.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, void (*run)(unsigned int, void *), int flags,
					  void *context);
size_t qemu_plugin_tb_n_insns(const void *tb);
uint64_t qemu_plugin_tb_vaddr(const void *tb);

#endif
