# SPDX-License-Identifier: GPL-2.0

obj-m := xprtrdma/ svcrdma/

# Distributions backport freely, so ask the headers, never the version number.
# include/rpcrdma/compat.h is the only reader of the answers.
rpcrdma-probe = $(shell grep -qs -e '$(3)' $(srctree)/include/linux/$(2) && echo -DHAVE_$(1))

subdir-ccflags-y := -I$(src)/include \
	$(call rpcrdma-probe,XPO_SECURE_PORT,sunrpc/svc_xprt.h,xpo_secure_port) \
	$(call rpcrdma-probe,SV_CB_LOCK,sunrpc/svc.h,sv_cb_lock) \
	$(call rpcrdma-probe,RESERVE_SPACE_KVEC,sunrpc/xdr.h,xdr_reserve_space_vec.*struct kvec) \
	$(call rpcrdma-probe,REGISTER_SYSCTL_SZ,sysctl.h,register_sysctl_sz) \
	$(call rpcrdma-probe,CONST_CTL_TABLE,sysctl.h,proc_handler.const struct ctl_table)
