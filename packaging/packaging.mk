# SPDX-License-Identifier: GPL-2.0
# Installing and packaging. The top-level Makefile includes this.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
RELEASE := $(shell sed -n 's/.*RPCRDMA_RELEASE "\(.*\)"/\1/p' include/rpcrdma/version.h)
KERNEL_RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$(KDIR)/include/generated/utsrelease.h")

# modprobe, depmod and udev look for these in fixed places, whatever the prefix.
MODULES := $(DESTDIR)/usr/lib/modules
ALIASES := $(DESTDIR)/usr/lib/modprobe.d/rpcrdma.conf
OVERRIDES := $(DESTDIR)/usr/lib/depmod.d/zz99-rpcrdma.conf
RULES := $(DESTDIR)/usr/lib/udev/rules.d/60-rpcrdma.rules
PROGRAM := $(DESTDIR)$(PREFIX)/sbin/rpcrdmactl
MANUAL := $(DESTDIR)$(PREFIX)/share/man/man8/rpcrdmactl.8
COMPLETION := $(DESTDIR)$(PREFIX)/share/bash-completion/completions/rpcrdmactl
ALERTS := $(DESTDIR)$(PREFIX)/share/rpcrdmactl/alerts.yml
UNIT := $(DESTDIR)$(UNITDIR)/rpcrdma-rails.service
DKMS_TREE := $(DESTDIR)/usr/src/rpcrdma-$(RELEASE)
DKMS_HELPERS := $(DESTDIR)/usr/share/rpcrdma
# Or DKMS would keep OFED's empty modules, whose version is higher.
DKMS_FORCE := $(DESTDIR)/usr/share/dkms/modules_to_force_install/rpcrdma.force

MODULE_SOURCES = Kbuild $(filter-out %.mod.c, \
	$(wildcard kbuild/*.mk kbuild/*.c kbuild/find-ofed include/rpcrdma/*.h common/*.c \
		$(foreach module,xprtrdma svcrdma,$(module)/Kbuild $(module)/*.[ch] $(module)/*/*.[ch])))
SOURCES = $(MODULE_SOURCES) Makefile README.md COPYING Documentation packaging tools
TARBALL := build/rpcrdma-$(RELEASE).tar.gz

.PHONY: unpackaged install install-tools install-rules install-dkms uninstall tarball deb rpm

# The package owns the same files.
unpackaged:
	@! test -d "$(DKMS_HELPERS)" || { echo "Remove the rpcrdma-dkms package first." >&2; exit 1; }

install: unpackaged modules tools ## install the modules and the tool; honours DESTDIR= and PREFIX=
	install -D -m 644 -t "$(MODULES)/$(KERNEL_RELEASE)/updates/rpcrdma" xprtrdma/xprtrdma.ko svcrdma/svcrdma.ko
	$(MAKE) install-tools install-rules
	$(if $(DESTDIR),,depmod "$(KERNEL_RELEASE)")
	@$(if $(DESTDIR),,packaging/say-what-runs)
	@$(if $(DESTDIR),,packaging/say-what-changes)

install-tools: tools
	install -D build/bin/rpcrdmactl "$(PROGRAM)"
	install -D -m 644 tools/rpcrdmactl/rpcrdmactl.8 "$(MANUAL)"
	install -D -m 644 tools/rpcrdmactl/completion.bash "$(COMPLETION)"
	install -D -m 644 tools/rpcrdmactl/alerts.yml "$(ALERTS)"
	install -D -m 644 tools/rpcrdmactl/rpcrdma-rails.service "$(UNIT)"
	sed -i 's,=rpcrdmactl ,="$(PREFIX)/sbin/rpcrdmactl" ,' "$(UNIT)"

install-rules:
	install -D -m 644 packaging/modprobe.conf "$(ALIASES)"
	install -D -m 644 packaging/depmod.conf "$(OVERRIDES)"
	install -D -m 644 packaging/sysctl.rules "$(RULES)"

install-dkms: install-rules
	for file in $(MODULE_SOURCES); do install -D -m 644 $$file "$(DKMS_TREE)/$$file" || exit; done
	sed 's/#MODULE_VERSION#/$(RELEASE)/' packaging/dkms.conf > "$(DKMS_TREE)/dkms.conf"
	install -D -t "$(DKMS_HELPERS)" packaging/say-what-runs packaging/say-what-changes packaging/rebuild
	sed -i 's/@RELEASE@/$(RELEASE)/' "$(DKMS_HELPERS)/rebuild"
	chmod 755 "$(DKMS_TREE)/kbuild/find-ofed"
	echo rpcrdma | install -D -m 644 /dev/stdin "$(DKMS_FORCE)"

uninstall: unpackaged ## remove what install has put in place, for every kernel
	rm -f "$(ALIASES)" "$(OVERRIDES)" "$(RULES)" "$(PROGRAM)" "$(MANUAL)" "$(COMPLETION)" "$(UNIT)"
	rm -rf "$(DESTDIR)$(PREFIX)/share/rpcrdmactl"
	for ours in "$(MODULES)"/*/updates/rpcrdma; do \
		test -d "$$ours" || continue; \
		rm -r "$$ours" $(if $(DESTDIR),,&& depmod "$$(basename "$${ours%/updates/*}")") || exit; \
	done
	@$(if $(DESTDIR),,packaging/say-what-runs removed)

tarball:
	mkdir -p build
	tar -czf $(TARBALL) --owner=0 --group=0 --transform='s,^,rpcrdma-$(RELEASE)/,' $(SOURCES)

deb: tarball ## build the Debian packages rpcrdma-dkms and rpcrdma-tools, in build/deb/
	rm -rf build/deb
	mkdir -p build/deb/source
	tar -xf $(TARBALL) -C build/deb/source --strip-components=1
	cp -r packaging/debian build/deb/source
	sed -i -e 's/@RELEASE@/$(RELEASE)/' -e "s/@DATE@/$$(date -R)/" build/deb/source/debian/changelog
	cd build/deb/source && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign

rpm: tarball ## build the same two as RPMs, in build/rpm/; ARGS= goes to rpmbuild
	rm -rf build/rpm
	MAKEFLAGS= rpmbuild -bb -D '_topdir $(CURDIR)/build/rpm' -D '_sourcedir $(CURDIR)/build' \
		-D 'rpcrdma_release $(RELEASE)' $(ARGS) packaging/rpcrdma.spec
