// SPDX-License-Identifier: GPL-2.0
/*
 * The longer uses of other subsystems' private fields. internals.h gives the reasons.
 */
#include <linux/module.h>
#include <rpcrdma/internals.h>

bool rpcrdma_serv_is_listening(struct svc_serv *serv)
{
	struct svc_xprt *listener;
	bool listens = false;

	spin_lock_bh(&serv->sv_lock);
	list_for_each_entry(listener, &serv->sv_permsocks, xpt_list)
		listens |= !test_bit(XPT_CLOSE, &listener->xpt_flags);
	spin_unlock_bh(&serv->sv_lock);
	return listens;
}

bool rpcrdma_module_is_loaded(const char *name)
{
	struct kobject *entry = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);

	kobject_put(entry);
	return entry;
}
