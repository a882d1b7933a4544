# SPDX-License-Identifier: GPL-2.0
# "make rpm" defines rpcrdma_release.
Name:           rpcrdma
Version:        %{rpcrdma_release}
Release:        1%{?dist}
Summary:        NFS over RDMA transport
License:        GPL-2.0-only
Source0:        rpcrdma-%{version}.tar.gz
BuildRequires:  gcc make json-c-devel rdma-core-devel

%description
A client and a server that take the place of the kernel's own rpcrdma module.

%package dkms
Summary:        NFS over RDMA transport - kernel modules
BuildArch:      noarch
Requires:       dkms
Requires(post): dkms gawk
Requires(preun): dkms
Recommends:     rpcrdma-tools

%description dkms
The client xprtrdma and the server svcrdma, which DKMS builds for each kernel.

%package tools
Summary:        NFS over RDMA transport - administration tool

%description tools
rpcrdmactl shows connections and their history, tests a server, finds
mistakes in the set-up, explains logs and traces, and manages rails.

%prep
%setup -q

%build
make %{?_smp_mflags} tools CFLAGS="%{optflags}"

%install
make install-dkms install-tools DESTDIR=%{buildroot} PREFIX=%{_prefix}

%post dkms
dkms add rpcrdma/%{version} --rpm_safe_upgrade
dkms install rpcrdma/%{version}
/usr/share/rpcrdma/say-what-runs
/usr/share/rpcrdma/say-what-changes

%preun dkms
dkms remove rpcrdma/%{version} --all --rpm_safe_upgrade
[ "$1" != 0 ] || /usr/share/rpcrdma/say-what-runs removed

%files dkms
%license COPYING
/usr/lib/depmod.d/zz99-rpcrdma.conf
/usr/lib/modprobe.d/rpcrdma.conf
/usr/lib/udev/rules.d/60-rpcrdma.rules
/usr/share/dkms/modules_to_force_install/rpcrdma.force
/usr/share/rpcrdma
/usr/src/rpcrdma-%{version}

%files tools
%license COPYING
%doc README.md Documentation
%{_prefix}/sbin/rpcrdmactl
%{_prefix}/lib/systemd/system/rpcrdma-rails.service
%{_datadir}/bash-completion/completions/rpcrdmactl
%{_datadir}/rpcrdmactl
%{_mandir}/man8/rpcrdmactl.8*
