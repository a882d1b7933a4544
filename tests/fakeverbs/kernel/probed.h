/* SPDX-License-Identifier: GPL-2.0 */
/* What kbuild/probes.c would find here. */
#define RPCRDMA_HAVE_ALLOC_PAGES_BULK
#define RPCRDMA_HAVE_ESCAPE_APPEND
#define RPCRDMA_HAVE_KERNEL_SENDPAGE
#define RPCRDMA_HAVE_PDE_DATA
#define RPCRDMA_HAVE_SP_XPRTS
#define RPCRDMA_EXPORTS_RPC_TASK_GFP_MASK
/* This nfsd evicts connections, and marks the calls that it replays as secure. */
#define RPCRDMA_HAVE_XPT_PEER_VALID
#define RPCRDMA_HAVE_XPO_SECURE_PORT
