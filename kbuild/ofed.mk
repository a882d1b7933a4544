# SPDX-License-Identifier: GPL-2.0
# NVIDIA's OFED replaces the RDMA core, so the modules must be built against its headers and
# symbol versions. OFED_DIR names them, or is "none" for the kernel's own.

rpcrdma-ofed := $(filter-out none,$(or $(OFED_DIR),$(shell sh $(src)/kbuild/find-ofed $(KERNELRELEASE))))

ifneq ($(rpcrdma-ofed),)
ifneq ($(words $(wildcard $(addprefix $(rpcrdma-ofed)/,Module.symvers include/linux/compat-2.6.h))),2)
$(error OFED's headers for $(KERNELRELEASE) are not in $(rpcrdma-ofed). Install \
	mlnx-ofa_kernel-devel, or set OFED_DIR to their place, or to "none" for the kernel's own RDMA core)
endif

KBUILD_EXTRA_SYMBOLS += $(rpcrdma-ofed)/Module.symvers

# OFED also shadows these, but they describe code that it does not replace.
rpcrdma-unshadowed := $(abspath $(obj))/kbuild/generated/kernel
rpcrdma-prepare-ofed = mkdir -p $(rpcrdma-unshadowed)/linux && ln -sf -t $(rpcrdma-unshadowed)/linux \
	$(addprefix $(realpath $(srctree))/include/linux/,sunrpc rbtree.h)

export LINUXINCLUDE := -I$(rpcrdma-unshadowed) -I$(rpcrdma-ofed)/include \
	-I$(rpcrdma-ofed)/include/uapi $(LINUXINCLUDE)
subdir-ccflags-y += -include $(rpcrdma-ofed)/include/linux/compat-2.6.h
endif
