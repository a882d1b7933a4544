// SPDX-License-Identifier: GPL-2.0
/* The transport header and the private data, against words written out from the RFCs. */
#include <rpcrdma/lineage.h>

#include "unit.h"

static struct message message;
static struct rpcrdma_header header;

static enum rpcrdma_verdict decode(void)
{
	return rpcrdma_decode(&header, message.pages, 0, message.length);
}

static void begin(u32 version, u32 type)
{
	message_reset(&message);
	WORDS(&message, 0xabcd, version, 32, type);
}

static void compose_every_list(void)
{
	begin(1, RPCRDMA_MSG);
	WORDS(&message, 1, 8, 0x11, 100, 1, 2, 1, 8, 0x12, 50, 0, 0, 1, 200, 0x13, 7, 0, 0, 0);
	WORDS(&message, 1, 2, 0x21, 0xffffffff, 0, 0, 0x22, 0xffffffff, 0, 0, 1, 0, 0);
	WORDS(&message, 1, 1, 0x31, 4096, 0, 64);
}

static void every_list_is_decoded(void **state)
{
	u32 length;

	compose_every_list();
	length = message.length;
	WORDS(&message, 0xabcd, 0);
	assert_int_equal(decode(), RPCRDMA_DECODED);
	assert_int_equal(header.body, length);
	assert_int_equal(header.read_count, 2);
	assert_int_equal(header.reads[0].length, 150);
	assert_int_equal(header.reads[1].position, 200);
	assert_int_equal(rpcrdma_segment(&header, &header.reads[0], 0).offset, 0x100000002);
	assert_int_equal(rpcrdma_segment(&header, &header.reads[0], 1).handle, 0x12);
	assert_int_equal(header.write_count, 2);
	assert_int_equal(header.writes[0].length, 0x1fffffffe);
	assert_int_equal(header.writes[1].segments, 0);
	assert_int_equal(rpcrdma_segment(&header, &header.reply, 0).handle, 0x31);
	assert_true(rpcrdma_carries(&header, 0));
	assert_false(rpcrdma_carries(&header, 1));
}

static void no_truncation_is_accepted(void **state)
{
	compose_every_list();
	while (message.length--)
		assert_int_equal(decode(), message.length < 28 ? RPCRDMA_RUNT : RPCRDMA_MALFORMED);
}

static void odd_words_are_refused(void **state)
{
	begin(2, RPCRDMA_MSG);
	WORDS(&message, 0, 0, 0);
	assert_int_equal(decode(), RPCRDMA_BAD_VERSION);
	begin(1, RPCRDMA_MSGP);
	WORDS(&message, 0, 0, 0);
	assert_int_equal(decode(), RPCRDMA_MALFORMED);
	begin(1, RPCRDMA_MSG);
	WORDS(&message, 2, 0, 0);
	assert_int_equal(decode(), RPCRDMA_MALFORMED);
	begin(1, RPCRDMA_MSG);
	WORDS(&message, 1, 6, 0x11, 4, 0, 0, 0, 0, 0);
	assert_int_equal(decode(), RPCRDMA_MALFORMED);
	begin(1, RPCRDMA_MSG);
	WORDS(&message, 0, 1, 0xffffffff, 0, 0);
	assert_int_equal(decode(), RPCRDMA_MALFORMED);
}

static void limits_are_exact(void **state)
{
	for (u32 excess = 0; excess < 2; excess++) {
		enum rpcrdma_verdict verdict = excess ? RPCRDMA_MALFORMED : RPCRDMA_DECODED;

		begin(1, RPCRDMA_MSG);
		WORDS(&message, 0, 0, 1, RPCRDMA_MAX_SEGMENTS + excess);
		for (u32 i = 0; i < RPCRDMA_MAX_SEGMENTS + excess; i++)
			WORDS(&message, i, 1, 0, 0);
		assert_int_equal(decode(), verdict);

		begin(1, RPCRDMA_MSG);
		for (u32 i = 0; i < RPCRDMA_MAX_CHUNKS + excess; i++)
			WORDS(&message, 1, 4 * i, 0, 1, 0, 0);
		WORDS(&message, 0, 0, 0);
		assert_int_equal(decode(), verdict);

		begin(1, RPCRDMA_MSG);
		WORDS(&message, 0);
		for (u32 i = 0; i < RPCRDMA_MAX_CHUNKS + excess; i++)
			WORDS(&message, 1, 0);
		WORDS(&message, 0, 0);
		assert_int_equal(decode(), verdict);
	}
}

static void errors_are_encoded(void **state)
{
	static struct message expected;
	struct rpcrdma_cursor cursor = { message.pages, .end = 48 };

	message_reset(&expected);
	WORDS(&expected, 7, 1, 64, 4, 2, 8, 9, 64, 4, 1, 1, 1);
	rpcrdma_put_error(&cursor, 7, 1, 64, RPCRDMA_ERR_CHUNK);
	rpcrdma_put_error(&cursor, 8, 9, 64, RPCRDMA_ERR_VERS);
	assert_false(cursor.overrun);
	assert_memory_equal(message.pages[0], expected.pages[0], expected.length);
	rpcrdma_put(&cursor, 0);
	assert_true(cursor.overrun);

	message.length = 20;
	assert_int_equal(decode(), RPCRDMA_DECODED);
	assert_int_equal(header.error, RPCRDMA_ERR_CHUNK);
}

static void private_data_is_found_at_any_offset(void **state)
{
	const u8 padded[] = { 9, 9, 9, 0xf6, 0xab, 0x0e, 0x18, 1, 1, 3, 255 };
	struct rpcrdma_handshake found = rpcrdma_handshake_decode(padded, sizeof(padded));
	u8 encoded[RPCRDMA_HANDSHAKE_SIZE];

	assert_int_equal(found.send_size, 4096);
	assert_int_equal(found.receive_size, 262144);
	assert_true(found.remote_invalidation);
	rpcrdma_handshake_encode(&found, encoded);
	assert_memory_equal(encoded, padded + 3, sizeof(encoded));

	found = rpcrdma_handshake_decode(padded, sizeof(padded) - 1);
	assert_int_equal(found.send_size, 1024);
	assert_int_equal(found.receive_size, 1024);
	assert_false(found.remote_invalidation);
}

static void lineage_is_taken_only_whole(void **state)
{
	const u8 name[RPCRDMA_LINEAGE_NAME_SIZE] = { [10] = 1 };
	struct rpcrdma_lineage sent = rpcrdma_lineage_encode(name, 1, 2, 3), found;

	found = rpcrdma_lineage_decode((u8 *)&sent, 32);
	assert_true(rpcrdma_lineage_is_given(&found));
	assert_memory_equal(&found, &sent, sizeof(sent));
	found = rpcrdma_lineage_decode((u8 *)&sent, 31);
	assert_false(rpcrdma_lineage_is_given(&found));
}

static void generations_wrap_around(void **state)
{
	assert_true(rpcrdma_serial_is_later(1, U32_MAX));
	assert_false(rpcrdma_serial_is_later(U32_MAX, 1));
	assert_false(rpcrdma_serial_is_later(1, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_list_is_decoded),
		cmocka_unit_test(no_truncation_is_accepted),
		cmocka_unit_test(odd_words_are_refused),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(errors_are_encoded),
		cmocka_unit_test(private_data_is_found_at_any_offset),
		cmocka_unit_test(lineage_is_taken_only_whole),
		cmocka_unit_test(generations_wrap_around),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
