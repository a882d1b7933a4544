# SPDX-License-Identifier: GPL-2.0
# Distributions backport freely, so ask the compiler and the list of exports, never the
# version number. include/rpcrdma/compat.h is the only reader of the answers.

rpcrdma-lacks := $(strip $(foreach option,SUNRPC_BACKCHANNEL INFINIBAND_ADDR_TRANS PROC_FS SYSCTL, \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))
ifneq ($(rpcrdma-lacks),)
$(error This kernel lacks $(rpcrdma-lacks): the modules need NFSv4.1, the RDMA connection manager \
	and /proc)
endif

rpcrdma-too-old := Kernel $(KERNELRELEASE) is too old: its SUNRPC lacks xpo_release_ctxt, without \
	which the server cannot tell when nfsd is done with a call. The modules need EL 8.10 (from \
	4.18.0-553.22.1), EL 9.4, an updated Ubuntu 22.04 or Linux 6.1, or later.

# A kernel can declare these and still keep them to itself.
rpcrdma-exports := rpc_task_gfp_mask

rpcrdma-generated := $(obj)/kbuild/generated
rpcrdma-symbols := $(objtree)/Module.symvers
rpcrdma-answers := $(addprefix $(rpcrdma-generated)/have-, \
	$(shell sed -n 's/^.ifdef PROBE_//p' $(src)/kbuild/probes.c))
rpcrdma-try = $(CC) $(filter-out -Werror% -Wp$(comma)-M%,$(c_flags)) -fsyntax-only \
	-Werror=implicit-function-declaration -Werror=incompatible-pointer-types $(src)/kbuild/probes.c

# Changes when the tree is built for another kernel or RDMA stack.
$(rpcrdma-generated)/target: FORCE
	$(Q)mkdir -p $(@D)
	$(Q)$(rpcrdma-prepare-ofed)
	$(Q)echo "$(KERNELRELEASE) $(realpath $(objtree)) $(rpcrdma-ofed)" > $@.new
	$(Q)if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# If the common part did not compile, every answer would be no.
$(rpcrdma-generated)/baseline: $(src)/kbuild/probes.c $(rpcrdma-generated)/target \
		$(rpcrdma-symbols) $(KBUILD_EXTRA_SYMBOLS)
	$(Q)$(rpcrdma-try)
	$(Q)touch $@

$(rpcrdma-answers): $(rpcrdma-generated)/have-%: $(rpcrdma-generated)/baseline
	$(Q)if $(rpcrdma-try) -DPROBE_$* 2> $@.log; then echo '#define RPCRDMA_HAVE_$*'; fi > $@

$(rpcrdma-generated)/probed.h: $(rpcrdma-answers) $(src)/kbuild/probes.mk
	$(Q)test -s $(@D)/have-XPO_RELEASE_CTXT || { echo "$(rpcrdma-too-old)" >&2; exit 1; }
	$(Q)cat $(rpcrdma-answers) > $@
	$(Q)for symbol in $(rpcrdma-exports); do \
		awk -v symbol=$$symbol '$$2 == symbol { print "#define RPCRDMA_EXPORTS_" toupper(symbol) }' \
			$(rpcrdma-symbols); \
	done >> $@

$(obj)/xprtrdma $(obj)/svcrdma: $(rpcrdma-generated)/probed.h
