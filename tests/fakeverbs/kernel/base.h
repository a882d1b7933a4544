/* SPDX-License-Identifier: GPL-2.0 */
/* Types, arithmetic, bits and counters. There is one thread, so nothing needs to be atomic. */
#ifndef KERNEL_BASE_H
#define KERNEL_BASE_H

#include <arpa/inet.h>
#include <errno.h>
#include <linux/kernel.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define s64 __s64
#define fake_attribute(...) __attribute__((__VA_ARGS__))
#define __aligned(bytes) fake_attribute(aligned(bytes))
#define __packed fake_attribute(packed)
#define fallthrough fake_attribute(__fallthrough__)
#define __printf(string, first) fake_attribute(format(printf, string, first))
#define noinline
#define __must_hold(...)
#undef static_assert
#define static_assert(condition) _Static_assert(condition, #condition)
#define __acquires(...)
#define __releases(...)

/* Ends the program if the code under test has broken a rule. */
#define fake_check(condition, ...) ((condition) ? (void)0 : fake_violation(__VA_ARGS__))
_Noreturn void fake_violation(const char *format, ...);

#define WARN_ON_ONCE(condition) ({						\
	bool fired = (condition);						\
	fake_check(!fired, "WARN at %s:%d: %s", __FILE__, __LINE__, #condition);	\
	fired;									\
})

#define READ_ONCE(place) (place)
#define WRITE_ONCE(place, value) ((place) = (value))
#define rcu_access_pointer(place) (place)
#define rcu_dereference(place) (place)
#define rcu_read_lock() ((void)0)
#define rcu_read_unlock() ((void)0)
#define smp_load_acquire(place) (*(place))			/* one thread */
#define smp_store_release(place, value) (*(place) = (value))	/* likewise */
#define xchg(place, value) __sync_lock_test_and_set(place, value)
#define unlikely(condition) (condition)
#define cmpxchg(place, old, new) __sync_val_compare_and_swap(place, old, new)
#define smp_mb() ((void)0)			/* one thread */
#define smp_mb__before_atomic() ((void)0)	/* likewise */
#define smp_mb__after_atomic() ((void)0)	/* likewise */

#define min3(a, b, c) min(min(a, b), c)
#define min_not_zero(a, b) min((a) ?: (b), (b) ?: (a))
#define swap(a, b) ({ typeof(a) was = (a); (a) = (b); (b) = was; })
#define DIV_ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit))
#define div_u64(value, unit) ((u64)(value) / (unit))
#define div_u64_rem(value, unit, rest) (*(rest) = (value) % (unit), div_u64(value, unit))
#define round_down(value, unit) ((value) / (unit) * (unit))
#define round_up(value, unit) (DIV_ROUND_UP(value, unit) * (unit))
#define struct_size(pointer, array, count) (sizeof(*(pointer)) + (count) * sizeof(*(pointer)->array))
#define strscpy(to, from, size) snprintf(to, size, "%s", from)

#define fls64(value) ((value) ? 64 - __builtin_clzll(value) : 0)
#define rounddown_pow_of_two(value) (1UL << (63 - __builtin_clzl(value)))

static inline unsigned long roundup_pow_of_two(unsigned long value)
{
	return value > 1 ? 2UL << (63 - __builtin_clzl(value - 1)) : 1;
}

#define ERR_PTR(error) ((void *)(long)(error))
#define ERR_CAST(pointer) ((void *)(pointer))
#define PTR_ERR(pointer) ((long)(pointer))
#define IS_ERR(pointer) ((unsigned long)(pointer) > -4096UL)
#define PTR_ERR_OR_ZERO(pointer) (IS_ERR(pointer) ? PTR_ERR(pointer) : 0)
#define IS_ERR_OR_NULL(pointer) (!(pointer) || IS_ERR(pointer))

#define BIT(bit) (1UL << (bit))
#define DECLARE_BITMAP(name, bits) unsigned long name[DIV_ROUND_UP(bits, 64)]
#define test_bit(bit, word) (!!((word)[(bit) / 64] & BIT((bit) % 64)))
#define set_bit(bit, word) ((word)[(bit) / 64] |= BIT((bit) % 64))
#define __set_bit set_bit
#define clear_bit(bit, word) (*(word) &= ~BIT(bit))
#define assign_bit(bit, word, on) ((on) ? set_bit(bit, word) : clear_bit(bit, word))
#define test_and_set_bit(bit, word) ({ bool was = test_bit(bit, word); set_bit(bit, word); was; })
#define test_and_clear_bit(bit, word) ({ bool was = test_bit(bit, word); clear_bit(bit, word); was; })

#define atomic_t int
#define atomic_read(counter) (*(counter))
#define atomic_set(counter, value) (*(counter) = (value))
#define atomic_add(value, counter) (*(counter) += (value))
#define atomic_inc(counter) (++*(counter))
#define atomic_dec(counter) (--*(counter))
#define atomic_inc_return(counter) (++*(counter))
#define atomic_dec_and_test(counter) (!--*(counter))
#define atomic_long_t long
#define atomic_long_read atomic_read
#define atomic_long_add atomic_add
#define atomic_long_sub(value, counter) (*(counter) -= (value))

struct kref {
	int count;
};

#define kref_init(ref) ((ref)->count = 1)
#define kref_get(ref) ((ref)->count++)
#define kref_put(ref, release) (--(ref)->count ? (void)0 : release(ref))

#endif
