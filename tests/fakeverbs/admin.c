// SPDX-License-Identifier: GPL-2.0
/* The commands and columns of the rails file, without its text. */
#include <rpcrdma/drain.h>
#include <xprtrdma/rails/control.h>

#include "admin.h"

static int command(typeof(xprtrdma_server_reconnect) *run, struct sockaddr_storage to)
{
	struct sockaddr_storage server = fake_address(0, 1);

	return run(xprtrdma_servers_of(NULL), &server, &(struct xprtrdma_rail_spec){ to });
}

void rail_add(u32 rail)
{
	fake_check(!command(xprtrdma_server_add_rail, fake_address(rail, 1)), "a rail is refused");
}

int rail_allow_resend(u32 rail)
{
	struct xprtrdma_rail_spec spec = { fake_address(rail, 1), .unsafe_resend = true };
	struct sockaddr_storage server = fake_address(0, 1);

	return xprtrdma_server_add_rail(xprtrdma_servers_of(NULL), &server, &spec);
}

void rail_add_as(u32 rail, struct xprtrdma_rail_spec spec)
{
	struct sockaddr_storage server = fake_address(0, 1);

	spec.to = fake_address(rail, 1);
	fake_check(!xprtrdma_server_add_rail(xprtrdma_servers_of(NULL), &server, &spec),
		   "a rail is refused");
}

int rail_delete(u32 rail)
{
	return command(xprtrdma_server_delete_rail, fake_address(rail, 1));
}

int rail_pin(u32 rail)
{
	return command(xprtrdma_server_reconnect, fake_address(rail, 1));
}

int rails_reconnect(void)
{
	return command(xprtrdma_server_reconnect, (struct sockaddr_storage){});
}

const struct xprtrdma_rail *rail_state(u32 rail)
{
	return &client_link()->active->selector.server->rails.rail[rail];
}

/* By the device that each connection really uses. */
u32 links_on(u32 rail)
{
	u32 count = 0;

	for (u32 i = 0; i < client.link_count; i++) {
		const struct xprtrdma_conn *conn = xprtrdma_link_of(client.links[i])->open;

		count += conn && !xprtrdma_conn_is_tcp(conn) &&
			 xprtrdma_rdma_device(xprtrdma_rdma_of(conn)) == &fake.rails[rail].device;
	}
	return count;
}

u32 links_on_tcp(void)
{
	u32 count = 0;

	for (u32 i = 0; i < client.link_count; i++) {
		const struct xprtrdma_conn *conn = xprtrdma_link_of(client.links[i])->open;

		count += conn && xprtrdma_conn_is_tcp(conn);
	}
	return count;
}

u32 connections_on(u32 rail)
{
	u32 count = 0;

	for (struct rdma_cm_id *id = fake_next_reachable(NULL); id; id = fake_next_reachable(id))
		count += id->device == &fake.rails[rail].device;
	return count;
}

void rails_start(u32 links)
{
	client_start(&fake_adapters[FAKE_ROOMY]);
	rail_add(1);
	while (links--)
		client_mount();
}

void rails_settle(void)
{
	client_load(2500);
	client.moves = 0;
	client.longest_wait_ms = 0;
}

void rails_start_loaded(u32 links)
{
	rails_start(links);
	rails_settle();
	fake_check(rail_state(0)->health == XPRTRDMA_RAIL_UP &&
		   rail_state(1)->health == XPRTRDMA_RAIL_UP, "a sound rail is not up");
	fake_check(links_on(1) == links / 2 && links_on(0) == links - links / 2,
		   "the links are not spread");
}

void rail_drain(u32 rail)
{
	struct page *page = fake_page_alloc();
	struct rpcrdma_cursor notice = { &page, .end = PAGE_SIZE };

	rpcrdma_put_drain_notice(&notice, 1);
	fake.rails[rail].is_drained = true;
	for (fake.id = fake_next_reachable(NULL); fake.id; fake.id = fake_next_reachable(fake.id))
		if (fake.id->device == &fake.rails[rail].device)
			fake_check(fake_peer_send(page_address(page), notice.offset, 0),
				   "the notice finds no Receive");
	put_page(page);
}
