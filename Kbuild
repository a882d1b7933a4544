# SPDX-License-Identifier: GPL-2.0

obj-m := xprtrdma/ svcrdma/

subdir-ccflags-y := -I$(src)/include -I$(obj)/kbuild/generated \
	-D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# "make clean" reads no configuration.
ifdef CONFIG_MODULES
include $(src)/kbuild/ofed.mk
include $(src)/kbuild/probes.mk
endif

clean-files := kbuild/generated
