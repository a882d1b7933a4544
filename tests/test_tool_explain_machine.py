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

    ([INTEL], None),
    ([INTEL, FLUSHED], "IOMMU_FAULT"),
    ([AMD, FLUSHED], "IOMMU_FAULT"),
    ([INTEL, SILENT], "RETRY_EXC_ERR"),
    ([INTEL, *["eth0: link up"] * 6, FLUSHED], "FLUSHED"),
    ([INTEL.replace("af:00", "00:02"), FLUSHED], "FLUSHED"),
    ([INTEL, "mlx5_core 0000:af:00.0: firmware version: 16.35.2000"], "IOMMU_FAULT"),
    ([INTEL, "mlx5_core 0000:3b:00.0: firmware version: 16.35.2000", FLUSHED], "FLUSHED"),
    ([INTEL, "nvme 0000:af:00.0: I/O timeout", FLUSHED], "FLUSHED"),
    (["nvidia 0000:af:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x01]", FLUSHED], "FLUSHED"),
    ([INTEL, OOPS, f"RIP: 0010:{FRAME}", "Kernel panic - not syncing"], "IOMMU_FAULT"),

    ([OOPS, "RIP: 0010:xfs_iget+0x1/0x9 [xfs]", "Modules linked in: rpcrdma xprtrdma xfs"], None),
    ([OOPS, f"? {FRAME}"], None),
    ([OOPS, END, FRAME], None),
    ([f"RIP: 0010:{FRAME}"], "KERNEL_CRASH"),
    (["Unable to handle kernel paging request", "pc : rpcrdma_x+0x1/0x9 [rpcrdma]"],
     "KERNEL_CRASH"),
    (["watchdog: BUG: soft lockup - CPU#3 stuck for 22s!", FRAME], "KERNEL_CRASH"),
    ([f"WARNING: CPU: 1 PID: 7 at deliver.c:9 {FRAME}", f"RIP: 0010:{FRAME}"], "KERNEL_WARNING"),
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
    ("svcrdma: failed to allocate a context, error -12", "other side")])
def test_fault_without_a_cause_has_a_next_step(host_tool, line, step):
    verdict = host_tool.json("explain", input=line.encode())
    assert not verdict["healthy"] and step in verdict["next_step"]


def test_one_hosts_adapter_explains_no_other_hosts_loss(host_tool):
    words = host_tool.run("explain", input=f"""
        May  6 14:02:10 n1 kernel: mlx5_core 0000:3b:00.0: Fatal error 1 detected
        May  6 14:02:11 n2 kernel: {SILENT}""".encode()).stdout
    assert "First cause: RETRY_EXC_ERR" in words and "Also seen: ADAPTER_FAILED" in words
