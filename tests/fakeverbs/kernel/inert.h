/* SPDX-License-Identifier: GPL-2.0 */
/* What only has to compile: modules, parameters, trace events and files in /proc. */
#ifndef KERNEL_INERT_H
#define KERNEL_INERT_H

#define KBUILD_MODNAME "fake"
#define THIS_MODULE NULL
#define __module_get(...) ((void)0)
#define module_put(...) ((void)0)
#define kset_find_obj(...) NULL
#define kobject_put(...) ((void)0)
#define pr_err(...) ((void)0)
#define pr_warn(...) ((void)0)
#define get_random_u32() 0U
#define get_random_u64() (++fake_last_random)
#define get_random_bytes(bytes, size) memset(bytes, 0, size)
#define get_random_once get_random_bytes
#define cond_resched might_sleep
#define IS_ENABLED(CONFIG_OPTION) (CONFIG_OPTION)
#define CONFIG_PREEMPT_RT false
#define memalloc_nofs_save() 0
#define memalloc_nofs_restore(flags) ((void)(flags))
#define get_net(net) (net)
#define put_net(net) ((void)(net))

extern u64 fake_last_random;

/* There is one network namespace, and one subsystem that keeps anything in it. */
struct net;

struct pernet_operations {
	int (*init)(struct net *net);
	unsigned int *id;
	size_t size;
};

extern u64 fake_net_storage[16];

#define __net_init
#define net_generic(net, id) ((void)(net), (void)(id), (void *)fake_net_storage)
#define register_pernet_subsys(operations) \
	(memset(fake_net_storage, 0, (operations)->size), (operations)->init(NULL))
#define unregister_pernet_subsys(operations) ((void)(operations))

struct va_format {
	const char *fmt;
	va_list *va;
};

struct kernel_param;

#define module_param_call(name, set, ...) const void *const name##_setter = set
#define module_param_named(...) struct kernel_param
#define MODULE_PARM_DESC(...) struct kernel_param
#define param_set_uint_minmax(...) 0

struct ctl_table {
	const char *procname;
	void *data, *proc_handler, *extra1, *extra2;
	int maxlen, mode;
};

#define register_sysctl(path, table) ((void)(path), (void *)(table))
#define unregister_sysctl_table(...) ((void)0)
#define proc_dointvec NULL
#define proc_douintvec_minmax NULL
#define proc_doulongvec_minmax(table, ...) ((void)(table), 0)

#define DEFINE_PER_CPU(type, name) type(name)
#define DECLARE_PER_CPU(type, name) extern DEFINE_PER_CPU(type, name)
#define per_cpu(name, ...) (name)
#define this_cpu_inc(counter) ((counter)++)
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < 1; (cpu)++)

/* Events count as enabled, so that the work of preparing them is done. */
#define TP_PROTO(...) (__VA_ARGS__)
#define TRACE_EVENT(name, prototype, ...)				\
	static inline void trace_##name prototype {}			\
	static inline bool trace_##name##_enabled(void) { return true; }
#define DECLARE_EVENT_CLASS(...) struct seq_file
#define DEFINE_EVENT(class, ...) struct class; TRACE_EVENT(__VA_ARGS__)

struct seq_file;

struct seq_operations {
	void *start, *next, *stop, *show;
};

#define seq_printf(...) ((void)sizeof(fake_discard(__VA_ARGS__)))
#define seq_put_decimal_ull seq_printf
#define seq_putc(...) ((void)0)
#define seq_puts(...) ((void)0)
#define seq_escape_str(...) ((void)0)
#define seq_list_start(...) NULL
#define seq_list_next(...) NULL
#define pde_data(...) NULL
int fake_discard(struct seq_file *seq, ...);

#endif
