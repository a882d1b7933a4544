/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel's basics as the modules' shared sources use in user space. */
#ifndef TOOLS_LINUX_KERNEL_H
#define TOOLS_LINUX_KERNEL_H

#include <endian.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define u8 __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define s32 __s32

#define U8_MAX UINT8_MAX
#define U32_MAX UINT32_MAX

#ifdef __CHECKER__
#define __force __attribute__((force))
#else
#define __force
#endif

#define be32_to_cpu(value) be32toh((__force u32)(value))
#define cpu_to_be32(value) ((__force __be32)htobe32(value))
#define be64_to_cpu(value) be64toh((__force u64)(value))
#define cpu_to_be64(value) ((__force __be64)htobe64(value))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp(value, low, high) min(max(value, low), high)

#endif
