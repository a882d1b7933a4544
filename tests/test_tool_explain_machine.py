# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl explain tells our adapters' faults and our crashes from those of others."""

import pytest

from test_tool_explain import OURS, dmesg

FLUSHED = f"{OURS} connection lost: FLUSHED (the queue pair failed)"
SILENT = f"{OURS} connection lost: RETRY_EXC_ERR on Send (no acknowledgement)"
INTEL = "DMAR: [DMA Read NO_PASID] Request device [af:00.0] fault addr 0xfe000 [fault reason 0x06]"
AMD = "AMD-Vi: Event logged [IO_PAGE_FAULT device=0000:af:00.0 domain=0x0001 address=0xfe000]"
OOPS = "Oops: general protection fault, probably for non-canonical address 0xdead: 0000 [#1] SMP"
FRAME = "xprtrdma_deliver_reply+0x61/0x3a0 [xprtrdma]"
RESET = "bnxt_en 0000:41:00.0 eno1: Fatal firmware reset event"
END = "---[ end trace 0000000000000000 ]---"


@pytest.mark.parametrize("lines, cause", [
    (["mlx5_core 0000:af:00.0: poll_health:785:(pid 0): Fatal error 1 detected"], "ADAPTER_FAILED"),
    (["mlx5_core 8f2c:00:02.0: wait_func:1132:(pid 7): DESTROY_QP(0x501) timeout. Will cause a leak"
      " of a command resource"], "ADAPTER_FAILED"),
    (["mlx4_core 0000:af:00.0: Internal error detected:"], "ADAPTER_FAILED"),
    (["ice 0000:af:00.0 irdma0: critical PE Error, GLPE_CRITERR=0x00000010"], "ADAPTER_FAILED"),
    (["bnxt_en 0000:af:00.0: bnxt_re_is_fw_stalled: FW STALL Detected."], "ADAPTER_FAILED"),
    (["hfi1 0000:af:00.0: hfi1_0: Forcing device into freeze mode!"], "ADAPTER_FAILED"),
    (["cxgb4 0000:af:00.4: encountered fatal error, adapter stopped", SILENT], "ADAPTER_FAILED"),
    (["bnxt_en 0000:af:00.0 eth2: Detected firmware fatal condition, initiating reset"], None),
    (["mlx5_core 0000:af:00.0: firmware version: 16.35.2000", "mce: Fatal error"], None),
    (["nvme 0000:af:00.0: fatal error", FLUSHED], "FLUSHED"),
    (["mlx5_core 0000:af:00.0: Health issue observed, High temperature"], "ADAPTER_FAILED"),
    (["mlx5_core 0000:af:00.0: ACCESS_REG(0x805) failed, status internal error(0x1)"], None),
    ([RESET, FLUSHED], "ADAPTER_FAILED"),
    ([RESET, FLUSHED.replace("rxe0", "mlx5_0")], "FLUSHED"),

    ([INTEL], None),
    ([INTEL, FLUSHED], "IOMMU_FAULT"),
    ([AMD, FLUSHED], "IOMMU_FAULT"),
    ([INTEL, SILENT], "RETRY_EXC_ERR"),
    ([INTEL, *["eth0: link up"] * 6, FLUSHED], "FLUSHED"),
    ([INTEL.replace("af:00", "00:02"), FLUSHED], "FLUSHED"),
    ([INTEL, "mlx5_core 0000:af:00.0: firmware version: 16.35.2000"], "IOMMU_FAULT"),
    ([INTEL, "mlx5_core 0000:3b:00.0: firmware version: 16.35.2000", FLUSHED], "FLUSHED"),
    (["mlx4_core: Initializing 0000:af:00.0", INTEL, FLUSHED], "IOMMU_FAULT"),
    ([INTEL, "nvme 0000:af:00.0: I/O timeout", FLUSHED], "FLUSHED"),
    (["nvidia 0000:af:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x01]", FLUSHED], "FLUSHED"),
    ([INTEL, OOPS, f"RIP: 0010:{FRAME}", "Kernel panic - not syncing"], "IOMMU_FAULT"),

    ([OOPS, "RIP: 0010:xfs_iget+0x1/0x9 [xfs]", "Modules linked in: rpcrdma xprtrdma xfs"], None),
    ([OOPS, f"? {FRAME}"], None),
    ([OOPS, END, FRAME], None),
    ([OOPS, "</TASK>", FRAME], None),
    ([OOPS, FRAME.replace("]", " 9f3c0a1b]")], "KERNEL_CRASH"),
    ([f"RIP: 0010:{FRAME}"], "KERNEL_CRASH"),
    (["Unable to handle kernel paging request", "pc : rpcrdma_x+0x1/0x9 [rpcrdma]"],
     "KERNEL_CRASH"),
    (["watchdog: BUG: soft lockup - CPU#3 stuck for 22s!", FRAME], "KERNEL_CRASH"),
    ([f"WARNING: CPU: 1 PID: 7 at deliver.c:9 {FRAME}", f"RIP: 0010:{FRAME}"], "KERNEL_WARNING"),
    (["Failed to insert module 'xprtrdma': Key was rejected by service"], "UNSIGNED_MODULE"),
    (["Failed to insert 'svcrdma': Exec format error"], "OTHER_KERNEL"),
    (["Failed to find module 'svcrdma'"], "NO_MODULE"),
    (["Failed to find module 'nvidia'"], None),
    (["insmod: ERROR: could not insert module a/xprtrdma.ko.xz: Invalid module format"],
     "OTHER_KERNEL"),
    (["xprtrdma: Unknown symbol ib_alloc_mr (err -22)", SILENT], "RETRY_EXC_ERR"),
    (["nvidia: disagrees about version of symbol ib_alloc_mr"], None),
    (["xprtrdma: module verification failed: signature and/or required key missing",
      "svcrdma: loading out-of-tree module taints kernel."], None)])
def test_whose_fault_it_is(host_tool, lines, cause):
    verdict = host_tool.json("explain", input=dmesg(*lines).encode())
    assert verdict.get("first_cause", {}).get("cause") == cause
    assert verdict["healthy"] == (cause is None)


@pytest.mark.parametrize("line, step", [
    (f"INFO: task dd:7 blocked for more than 120 seconds.\n{FRAME}", "stack trace"),
    ("mount.nfs: an incorrect mount option was specified", "no module"),
    ("rpc.nfsd: Unable to request RDMA services: Protocol not supported", "modprobe svcrdma"),
    ("modprobe: ERROR: could not insert 'xprtrdma': Invalid argument", "dmesg"),
    ("rpcrdma: exports duplicate symbol x (owned by xprtrdma)", "rmmod"),
    ("svcrdma: failed to allocate a context, error -12", "other side")])
def test_fault_without_a_cause_has_a_next_step(host_tool, line, step):
    verdict = host_tool.json("explain", input=line.encode())
    assert not verdict["healthy"] and step in verdict["next_step"]


def test_one_hosts_adapter_explains_no_other_hosts_loss(host_tool):
    words = host_tool.run("explain", input=f"""
        May  6 14:02:10 n1 kernel: mlx5_core 0000:3b:00.0: Fatal error 1 detected
        May  6 14:02:11 n2 kernel: {SILENT}""".encode()).stdout
    assert "First cause: RETRY_EXC_ERR" in words and "Also seen: ADAPTER_FAILED" in words


def central(host_tool, *lines):
    text = "".join(f"May {time} {host} kernel: {message}\n" for time, host, message in lines)
    first = host_tool.json("explain", input=text.encode()).get("first_cause", {})
    return first.get("cause"), first.get("host")


def test_servers_adapter_explains_its_clients_losses(host_tool):
    assert central(
        host_tool, ("6 14:02:10", "head", "mlx5_core 0000:3b:00.0: Fatal error 1 detected"),
        ("6 14:02:10", "head", FLUSHED.replace("xprtrdma", "svcrdma")),
        ("6 14:02:18", "n1", SILENT)) == ("ADAPTER_FAILED", "head")


@pytest.mark.parametrize("host, first", [("n1", ("IOMMU_FAULT", "n1")), ("store", (None, None))])
def test_each_host_has_its_own_devices(host_tool, host, first):
    assert central(host_tool, ("6 09:00:00", "n1", "mlx5_core 0000:af:00.0: firmware version: 1"),
                   ("6 09:00:00", "store", "nvme 0000:af:00.0: enabling device"),
                   ("6 10:00:00", host, INTEL)) == first


def test_adapters_of_a_whole_cluster_fail_at_once(host_tool):
    hosts = [f"n{number}" for number in range(2000)]
    assert central(host_tool, *(("6 10:00:00", host, RESET) for host in hosts),
                   *(("6 10:00:04", host, FLUSHED) for host in hosts)) == ("ADAPTER_FAILED", "n0")


@pytest.mark.parametrize("day, first", [(6, ("KERNEL_CRASH", "n1")), (9, ("RETRY_EXC_ERR", "n2"))])
def test_crash_comes_first_unless_it_is_old(host_tool, day, first):
    assert central(host_tool, ("6 10:00:00", "n1", f"RIP: 0010:{FRAME}"),
                   (f"{day} 10:05:00", "n2", SILENT)) == first


def test_pci_address_is_no_time_of_day(host_tool):
    fault = "mlx5_core 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0031]"
    row, = host_tool.json("explain", input=f"[   12.500000] {fault}".encode())["timeline"]
    assert row["time"] == "12.500000"
