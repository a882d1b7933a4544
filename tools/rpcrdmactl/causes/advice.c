// SPDX-License-Identifier: GPL-2.0
/*
 * For each cause: where to look, and what to do next.
 */
#include <infiniband/verbs.h>

#include "advice.h"
#include "machine.h"

enum place { HERE, PEER, NETWORK };

/* In a step, $here stands for the side that saw the cause, and $peer for the other. */
struct hint {
	enum place place;
	const char *step;
};

static const struct hint oversized = { PEER,
	"$peer sent more than the Receive buffer holds. Compare both sides' inline sizes in 'rpcrdmactl status', and see in 'rpcrdmactl history' whether it is always the same call." };
static const struct hint refused_request = { PEER,
	"Look at the Receive on $peer at the same moment. LOC_LEN_ERR there (LOC_QP_OP_ERR on Soft-RoCE) means that the message was larger than its buffer." };
static const struct hint refused_key = { PEER,
	"$peer had withdrawn the memory, often for a call that it had abandoned. Look there for a killed process, a soft mount's timeout or a reconnect at the same moment." };
static const struct hint stale_key = { HERE,
	"$peer reached for memory that was not on offer, often that of an abandoned call. Look on $here for a killed process or a soft mount's timeout at the same moment." };
static const struct hint stale_connection = { HERE,
	"$here crashed or lost its device while it was connected, and $peer has now let that connection go. If it recurs, look for two adapters with one GUID." };
static const struct hint local_fault = { HERE,
	"Read the kernel log of $here for messages from the driver or the IOMMU. If it recurs, record with 'trace-cmd record -e rpcrdma -e sunrpc' and report it." };
static const struct hint adapter = { HERE,
	"Read the kernel log of $here for messages from the adapter's driver, check its firmware, and run 'rpcrdmactl doctor' there." };
static const struct hint path = { NETWORK,
	"Check that $peer is up, then run 'rpcrdmactl doctor SERVER' on the client. It tells a dead path from an MTU mismatch." };
static const struct hint ask_peer = { PEER,
	"Only $peer can say why. Run 'rpcrdmactl history' there, or 'rpcrdmactl explain' on its kernel log." };
static const struct hint protocol = { PEER,
	"$peer broke the protocol. Note its software and version, record with 'trace-cmd record -e rpcrdma -e sunrpc' on both sides, and report it." };
static const struct hint memory = { HERE,
	"Check free memory and the driver's messages on $here. Fewer credits or smaller inline sizes make a connection need less." };
static const struct hint slow_server = { PEER,
	"The server is reachable but slow to answer. Look there for blocked nfsd threads and a slow disk." };
static const struct hint no_device = { HERE,
	"Compare the interface in 'ip route get SERVER' with those in 'rdma link'. 'rpcrdmactl doctor SERVER' does so." };
static const struct hint no_listener = { PEER,
	"On the server, look for an rdma line in /proc/fs/nfsd/portlist. Add one with: echo 'rdma 20049' > /proc/fs/nfsd/portlist. Mount with that port." };
static const struct hint reconfigured = { HERE,
	"Find out what changed the device or address on $here: a driver reload, a bond's failover or a network manager. Connections return when it does." };
static const struct hint unfit = { HERE,
	"Use another adapter or driver on $here. 'ibv_devinfo -v' must list MEM_MGT_EXTENSIONS." };
static const struct hint abandoned = { HERE,
	"A READ or WRITE was given up, by a soft mount's timeout or 'umount -f'. Mount with 'hard', or find out why the server was slow." };
static const struct hint busy_nfsd = { HERE,
	"Check that nfsd and rpc.mountd are running on the server, and that nfsd has idle threads." };
static const struct hint evicted = { HERE,
	"Raise nfsd's limit with 'echo 16384 > /proc/fs/nfsd/max_connections', at each boot. Up to Linux 6.12 it is 20 x (threads + 3) by default. Newer kernels allow 64 that have yet to use a file handle." };
static const struct hint gpu = { HERE,
	"The log line on $here names the obstacle. GPUDirect Storage needs a PCI adapter that nvidia-fs can pair with the GPU, and a mount without krb5i or krb5p." };
static const struct hint refused_call = { PEER,
	"The call failed with EIO. Note its procedure and the server's software, and look at the server's log and trace for that XID." };
static const struct hint other_version = { PEER,
	"$peer uses another version of RPC-over-RDMA. Enable version 1 on both sides, or mount with proto=tcp." };
static const struct hint moved = { HERE,
	"The connection was given up for another rail, by hand or by itself. 'rpcrdmactl history' and 'rpcrdmactl rail list' on $here say why, and where it is now." };
static const struct hint mtu = { NETWORK,
	"Give the client, the server and every switch between them the same MTU. Compare 'ip link' on both, then run 'rpcrdmactl doctor SERVER' on the client." };
static const struct hint bound = { NETWORK,
	"Mend the rail that the calls were first sent on. With NFSv4.1 or later, or with svcrdma and RDMA rails, calls need not wait. Or let them move now with 'rpcrdmactl rail add SERVER ALTERNATE --unsafe-resend', and --tcp for a TCP rail: one can then undo a later write, truncation, removal or rename, or run twice and report a false error." };
static const struct hint no_tcp_listener = { PEER,
	"On the server, look for a tcp line in /proc/fs/nfsd/portlist, and give the rail that port with --port." };
static const struct hint no_source_port = { HERE,
	"See with 'ss -tanp' what holds the TCP ports from 665 to 1023. Each connection on a TCP rail needs one, so lower nconnect if it is NFS." };
static const struct hint wrong_server = { HERE,
	"Check the rail's address, and withdraw it with 'rpcrdmactl rail del'. It carries no calls meanwhile." };
static const struct hint not_exported = { PEER,
	"Check the rail's address. On the server, export every mount to the rail's source address with the same options. The rail carries no calls until then; it is checked each minute, and at once by 'rpcrdmactl rail add'." };
static const struct hint slow_rail = { NETWORK,
	"Look for congestion, errors and a low link rate along that rail. 'rpcrdmactl rail list' on $here shows how long a ping takes on each." };
static const struct hint maintenance = { HERE,
	"That was 'rpcrdmactl drain' or 'rpcrdmactl drop' on the server. 'rpcrdmactl undrain' there ends a drain." };
static const struct hint not_proven = { NETWORK,
	"The server must reach RDMA port 335 at the client's address. Check its route to that address, and that nothing else on the client has the port. On iWARP, let it reach TCP port 335 through the client's firewall, and run iwpmd on both or on neither. The client keeps trying." };
static const struct hint forged = { PEER,
	"The message was not run. A program on the client, or on another node, aims packets at this connection. Look at 'rdma resource show qp' there for a process with the server as its destination." };

static const struct hint *hint_for_status(u32 status, enum rpcrdma_operation operation)
{
	switch (status) {
	case IBV_WC_LOC_LEN_ERR:
	case IBV_WC_LOC_QP_OP_ERR:
		return !operation || operation == RPCRDMA_OP_RECEIVE ? &oversized : &local_fault;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_OP_ERR:
		return &refused_request;
	case IBV_WC_REM_ACCESS_ERR:
		return &refused_key;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
	case IBV_WC_MW_BIND_ERR:
		return &local_fault;
	case IBV_WC_RETRY_EXC_ERR:
	case IBV_WC_RESP_TIMEOUT_ERR:
		return &path;
	case IBV_WC_RNR_RETRY_EXC_ERR:
	case IBV_WC_BAD_RESP_ERR:
	case IBV_WC_REM_ABORT_ERR:
	case IBV_WC_WR_FLUSH_ERR:
		return &ask_peer;
	default:
		return &adapter;
	}
}

static const struct hint *hint_for(const struct rpcrdma_cause *cause)
{
	switch (cause->reason) {
	case RPCRDMA_CAUSE_COMPLETION:
		return hint_for_status(cause->status, cause->operation);
	case RPCRDMA_CAUSE_FLUSHED:
	case RPCRDMA_CAUSE_DISCONNECTED:
	case RPCRDMA_CAUSE_REJECTED:
		return &ask_peer;
	case RPCRDMA_CAUSE_QP_FATAL:
	case RPCRDMA_CAUSE_CQ_ERR:
	case RPCRDMA_CAUSE_SEND_QUEUE_STALLED:
		return &adapter;
	case RPCRDMA_CAUSE_STALE_CONNECTION:
		return &stale_connection;
	case RPCRDMA_CAUSE_QP_ACCESS_ERR:
		return &stale_key;
	case RPCRDMA_CAUSE_NO_DEVICE:
		return &no_device;
	case RPCRDMA_CAUSE_NO_LISTENER:
		return &no_listener;
	case RPCRDMA_CAUSE_NO_ROUTE:
	case RPCRDMA_CAUSE_NO_ANSWER:
	case RPCRDMA_CAUSE_CONNECT_ERROR:
	case RPCRDMA_CAUSE_PEER_SILENT:
	case RPCRDMA_CAUSE_PEER_GAVE_UP:
		return &path;
	case RPCRDMA_CAUSE_MTU_MISMATCH:
		return &mtu;
	case RPCRDMA_CAUSE_DEVICE_REMOVED:
	case RPCRDMA_CAUSE_ADDRESS_CHANGED:
		return &reconfigured;
	case RPCRDMA_CAUSE_DEVICE_UNFIT:
		return &unfit;
	case RPCRDMA_CAUSE_SETUP_FAILED:
	case RPCRDMA_CAUSE_NO_MEMORY:
		return &memory;
	case RPCRDMA_CAUSE_RPC_TIMEOUT:
	case RPCRDMA_CAUSE_RESEND_IGNORED:
	case RPCRDMA_CAUSE_PROOF_DELAYED:
		return &slow_server;
	case RPCRDMA_CAUSE_CALL_ABANDONED:
		return &abandoned;
	case RPCRDMA_CAUSE_CALL_DROPPED:
	case RPCRDMA_CAUSE_SERVICE_CLOSED:
	case RPCRDMA_CAUSE_BACKLOG_FULL:
		return &busy_nfsd;
	case RPCRDMA_CAUSE_EVICTED:
		return &evicted;
	case RPCRDMA_CAUSE_QP_REQ_ERR:
	case RPCRDMA_CAUSE_PEER_UNFIT:
	case RPCRDMA_CAUSE_BAD_REPLY:
	case RPCRDMA_CAUSE_BAD_INVALIDATION:
	case RPCRDMA_CAUSE_CREDIT_OVERRUN:
		return &protocol;
	case RPCRDMA_CAUSE_ERR_VERS:
		return &other_version;
	case RPCRDMA_CAUSE_ERR_CHUNK:
		return &refused_call;
	case RPCRDMA_CAUSE_CALLS_BOUND:
		return &bound;
	case RPCRDMA_CAUSE_NOT_PROVEN:
		return &not_proven;
	case RPCRDMA_CAUSE_FORGED_MESSAGE:
		return &forged;
	case RPCRDMA_CAUSE_GPU_NOT_DIRECT:
		return &gpu;
	case RPCRDMA_CAUSE_NO_TCP_LISTENER:
		return &no_tcp_listener;
	case RPCRDMA_CAUSE_NO_SOURCE_PORT:
		return &no_source_port;
	case RPCRDMA_CAUSE_WRONG_SERVER:
		return &wrong_server;
	case RPCRDMA_CAUSE_NOT_EXPORTED:
		return &not_exported;
	case RPCRDMA_CAUSE_RAIL_SLOW:
		return &slow_rail;
	case RPCRDMA_CAUSE_PORT_DRAINED:
	case RPCRDMA_CAUSE_CLIENT_DROPPED:
		return &maintenance;
	default:
		return rpcrdma_cause_is_move(cause) ? &moved : &local_fault;
	}
}

static struct phrase name_sides(const char *step, const char *here, const char *peer)
{
	struct phrase named = {};
	const char *mark;

	for (; (mark = strchr(step, '$')); step = mark + strlen("$peer"))
		text_append(&named, "%.*s%s %s", (int)(mark - step), step,
			    mark == step && !*named.text ? "The" : "the",
			    mark[1] == 'p' ? peer : here);
	text_append(&named, "%s", step);
	return named;
}

struct advice advice_for(const char *name, enum rpcrdma_operation operation, enum side seen_by)
{
	static const char *const places[][NETWORK + 1] = {
		[SIDE_UNKNOWN] = { "reporting machine", "peer", "network" },
		[SIDE_CLIENT] = { "client", "server", "network" },
		[SIDE_SERVER] = { "server", "client", "network" },
	};
	const struct machine_cause *machine = machine_cause_find(name);
	const char *const *place = places[seen_by];
	struct rpcrdma_cause cause;
	const struct hint *hint = &local_fault;

	if (machine)
		return (struct advice){ machine->look_at, text_format("%s", machine->next_step) };
	if (cause_find(name, &cause)) {
		cause.operation = operation;
		hint = hint_for(&cause);
	}
	return (struct advice){ place[hint->place],
				name_sides(hint->step, place[HERE], place[PEER]) };
}
