# SPDX-License-Identifier: GPL-2.0

obj-m := xprtrdma/ svcrdma/

# Distributions backport freely, so ask the headers, never the version number.
# include/rpcrdma/compat.h is the only reader of the answers.
rpcrdma-probe = $(shell grep -qs -e '$(3)' $(srctree)/include/linux/$(2) && echo -DHAVE_$(1))

subdir-ccflags-y := -I$(src)/include \
	$(call rpcrdma-probe,XPO_SECURE_PORT,sunrpc/svc_xprt.h,xpo_secure_port) \
	$(call rpcrdma-probe,XPT_PEER_VALID,sunrpc/svc_xprt.h,XPT_PEER_VALID) \
	$(call rpcrdma-probe,SV_CB_LOCK,sunrpc/svc.h,sv_cb_lock) \
	$(call rpcrdma-probe,RQ_PAGES_NFREE,sunrpc/svc.h,rq_pages_nfree) \
	$(call rpcrdma-probe,RESERVE_SPACE_KVEC,sunrpc/xdr.h,xdr_reserve_space_vec.*struct kvec) \
	$(call rpcrdma-probe,ALLOC_PAGES_BULK_ARRAY,gfp.h,alloc_pages_bulk_array) \
	$(call rpcrdma-probe,REGISTER_SYSCTL_SZ,sysctl.h,register_sysctl_sz) \
	$(call rpcrdma-probe,CONST_CTL_TABLE,sysctl.h,proc_handler.const struct ctl_table)

rpcrdma-lacks := $(foreach option,SUNRPC_BACKCHANNEL INFINIBAND_ADDR_TRANS PROC_FS SYSCTL, \
		$(if $(CONFIG_$(option)),,CONFIG_$(option))) \
	$(if $(call rpcrdma-probe,IT,sunrpc/svc_xprt.h,xpo_release_ctxt),,xpo_release_ctxt) \
	$(if $(call rpcrdma-probe,IT,proc_fs.h,pde_data),,pde_data)

# "make clean" reads no configuration.
ifneq ($(and $(CONFIG_MODULES),$(strip $(rpcrdma-lacks))),)
$(error This kernel lacks $(strip $(rpcrdma-lacks)): the modules need a maintained Linux 6.1 or \
	later, with NFSv4.1 and the RDMA connection manager)
endif
