// SPDX-License-Identifier: GPL-2.0
/*
 * The address strings of an rpc_xprt.
 */
#include <linux/inet.h>
#include <linux/sunrpc/addr.h>
#include <rpcrdma/address.h>

/* Leaves the old strings if there is no memory for new ones. */
int rpcrdma_address_set_port(struct rpc_xprt *xprt, u16 port)
{
	const char *decimal = kasprintf(GFP_KERNEL, "%u", port);
	const char *hex = kasprintf(GFP_KERNEL, "%4x", port);
	bool complete = decimal && hex;

	rpc_set_port((struct sockaddr *)&xprt->addr, port);
	if (complete) {
		swap(decimal, xprt->address_strings[RPC_DISPLAY_PORT]);
		swap(hex, xprt->address_strings[RPC_DISPLAY_HEX_PORT]);
	}
	kfree(decimal);
	kfree(hex);
	return complete ? 0 : -ENOMEM;
}

void rpcrdma_address_free(struct rpc_xprt *xprt)
{
	kfree(xprt->address_strings[RPC_DISPLAY_ADDR]);
	kfree(xprt->address_strings[RPC_DISPLAY_HEX_ADDR]);
	kfree(xprt->address_strings[RPC_DISPLAY_PORT]);
	kfree(xprt->address_strings[RPC_DISPLAY_HEX_PORT]);
}

/* On failure the caller still calls rpcrdma_address_free(). */
int rpcrdma_address_init(struct rpc_xprt *xprt, const struct xprt_create *args)
{
	const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)args->dstaddr;
	const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)args->dstaddr;
	const char **strings = xprt->address_strings;
	char text[INET6_ADDRSTRLEN + IPV6_SCOPE_ID_LEN];

	if (args->addrlen > sizeof(xprt->addr))
		return -EINVAL;
	if (!rpc_ntop(args->dstaddr, text, sizeof(text)))
		return -EAFNOSUPPORT;
	memcpy(&xprt->addr, args->dstaddr, args->addrlen);
	xprt->addrlen = args->addrlen;

	strings[RPC_DISPLAY_PROTO] = "rdma";
	strings[RPC_DISPLAY_ADDR] = kstrdup(text, GFP_KERNEL);
	if (args->dstaddr->sa_family == AF_INET6) {
		strings[RPC_DISPLAY_NETID] = RPCBIND_NETID_RDMA6;
		strings[RPC_DISPLAY_HEX_ADDR] = kasprintf(GFP_KERNEL, "%pi6", &ipv6->sin6_addr);
	} else {
		strings[RPC_DISPLAY_NETID] = RPCBIND_NETID_RDMA;
		strings[RPC_DISPLAY_HEX_ADDR] = kasprintf(GFP_KERNEL, "%08x",
							  ntohl(ipv4->sin_addr.s_addr));
	}
	if (!strings[RPC_DISPLAY_ADDR] || !strings[RPC_DISPLAY_HEX_ADDR])
		return -ENOMEM;
	return rpcrdma_address_set_port(xprt, rpc_get_port(args->dstaddr));
}
