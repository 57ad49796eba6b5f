// SPDX-License-Identifier: BSD-3-Clause
/* Format 1, which live mounts have. Add to this; change nothing in it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "rpc/nfs/ledger/records.h"
#include "tools/mount/board.h"
#include "tools/mount/link.h"
#include "tools/mount/process.h"
#include "tools/mount/records.h"

#define CHUNK ((off_t)4 << 20)
#define FIELD(type, field, offset)                                             \
	{                                                                      \
#type "." #field, offsetof(struct type, field), offset         \
	}
#define SIZE(type, size)                                                       \
	{                                                                      \
#type, sizeof(struct type), size                               \
	}
#define NUMBER(name, value)                                                    \
	{                                                                      \
#name, name, value                                             \
	}

static const struct {
	const char *name;
	size_t now;
	size_t released;
} facts[] = {
	FIELD(ledger_attachment, version, 1),
	FIELD(ledger_attachment, minor_version, 2),
	FIELD(ledger_attachment, current_address, 3),
	FIELD(ledger_attachment, rsize, 4),
	FIELD(ledger_attachment, wsize, 8),
	FIELD(ledger_attachment, readdir_size, 12),
	FIELD(ledger_attachment, name_max, 16),
	FIELD(ledger_attachment, link_max, 20),
	FIELD(ledger_attachment, max_file_size, 24),
	FIELD(ledger_attachment, root_fsid, 32),
	FIELD(ledger_attachment, root, 40),
	FIELD(ledger_attachment, addresses, 172),
	FIELD(ledger_attachment, remoteports, 304),
	SIZE(ledger_attachment, 304),
	FIELD(ledger_extent, file, 4),
	FIELD(ledger_extent, data, 8),
	FIELD(ledger_extent, order, 16),
	FIELD(ledger_extent, origin, 24),
	FIELD(ledger_extent, start, 32),
	FIELD(ledger_extent, end, 40),
	SIZE(ledger_extent, 48),
	FIELD(ledger_mountd, port, 2),
	FIELD(ledger_mountd, address, 4),
	FIELD(ledger_mountd, path, 72),
	SIZE(ledger_mountd, 72),
	FIELD(ledger_bytes, len, 0),
	FIELD(ledger_bytes, data, 4),
	SIZE(ledger_bytes, 1028),
	FIELD(ledger_nfs4_client, reclaim_due, 1),
	FIELD(ledger_nfs4_client, epoch, 4),
	FIELD(ledger_nfs4_client, create_sequence, 8),
	FIELD(ledger_nfs4_client, lease_seconds, 12),
	FIELD(ledger_nfs4_client, verifier, 16),
	FIELD(ledger_nfs4_client, clientid, 24),
	FIELD(ledger_nfs4_client, minor_id, 32),
	FIELD(ledger_nfs4_client, max_request, 40),
	FIELD(ledger_nfs4_client, max_response, 44),
	FIELD(ledger_nfs4_client, max_cached, 48),
	FIELD(ledger_nfs4_client, max_operations, 52),
	FIELD(ledger_nfs4_client, sessions, 56),
	FIELD(ledger_nfs4_client, owner, 88),
	FIELD(ledger_nfs4_client, major_id, 216),
	FIELD(ledger_nfs4_client, scope, 1244),
	FIELD(ledger_nfs4_client, unanswered, 2272),
	SIZE(ledger_nfs4_client, 6368),
	FIELD(ledger_stateid, owner, 0),
	FIELD(ledger_stateid, epoch, 8),
	FIELD(ledger_stateid, other, 12),
	SIZE(ledger_stateid, 24),
	FIELD(ledger_nfs4_state, access, 4),
	FIELD(ledger_nfs4_state, id, 8),
	FIELD(ledger_nfs4_state, cred, 32),
	FIELD(ledger_nfs4_state, fh, 108),
	FIELD(ledger_nfs4_state, name, 240),
	SIZE(ledger_nfs4_state, 240),
	FIELD(ledger_range, first, 0),
	FIELD(ledger_range, last, 8),
	FIELD(ledger_range, file, 16),
	FIELD(ledger_range, type, 20),
	SIZE(ledger_range, 24),
	FIELD(ledger_nfs4_lock_owner, lost, 1),
	FIELD(ledger_nfs4_lock_owner, open, 4),
	FIELD(ledger_nfs4_lock_owner, ranges, 8),
	FIELD(ledger_nfs4_lock_owner, recovered_epoch, 12),
	FIELD(ledger_nfs4_lock_owner, caller_id, 16),
	FIELD(ledger_nfs4_lock_owner, change, 24),
	FIELD(ledger_nfs4_lock_owner, id, 32),
	FIELD(ledger_nfs4_lock_owner, request, 56),
	SIZE(ledger_nfs4_lock_owner, 80),
	FIELD(ledger_ranges, lock_owner, 4),
	FIELD(ledger_ranges, count, 8),
	FIELD(ledger_ranges, each, 16),
	SIZE(ledger_ranges, 16),
	FIELD(ledger_silly_name, exists, 1),
	FIELD(ledger_silly_name, makes_way, 2),
	FIELD(ledger_silly_name, tag, 8),
	FIELD(ledger_silly_name, cred, 16),
	FIELD(ledger_silly_name, dir, 92),
	FIELD(ledger_silly_name, file, 224),
	FIELD(ledger_silly_name, text, 356),
	SIZE(ledger_silly_name, 392),
	NUMBER(LEDGER_ATTACHMENT, 1),
	NUMBER(LEDGER_EXTENT, 2),
	NUMBER(LEDGER_MOUNTD, 3),
	NUMBER(LEDGER_NFS4_CLIENT, 4),
	NUMBER(LEDGER_NFS4_OPEN, 5),
	NUMBER(LEDGER_NFS4_DELEGATION, 6),
	NUMBER(LEDGER_NFS4_UNWANTED_LOCKS, 7),
	NUMBER(LEDGER_NFS4_OPENING, 8),
	NUMBER(LEDGER_NFS4_LOCK_OWNER, 9),
	NUMBER(LEDGER_RANGES, 10),
	NUMBER(LEDGER_SILLY_NAME, 11),
	NUMBER(LEDGER_FIRST_UPPER_KIND, 32),
	NUMBER(LEDGER_LOCK_NONE, 0),
	NUMBER(LEDGER_LOCK_READ, 1),
	NUMBER(LEDGER_LOCK_WRITE, 2),
	NUMBER(LEDGER_LOCK_UNLOCK, 3),
	FIELD(ledger_nlm_client, block, 4),
	FIELD(ledger_nlm_client, token, 8),
	FIELD(ledger_nlm_client, server, 16),
	FIELD(ledger_nlm_client, source, 80),
	SIZE(ledger_nlm_client, 144),
	FIELD(ledger_nlm_owner, lost, 1),
	FIELD(ledger_nlm_owner, svid, 4),
	FIELD(ledger_nlm_owner, ranges, 8),
	FIELD(ledger_nlm_owner, caller_id, 16),
	FIELD(ledger_nlm_owner, server_port, 24),
	FIELD(ledger_nlm_owner, server_state, 28),
	FIELD(ledger_nlm_owner, cred, 32),
	FIELD(ledger_nlm_owner, fh, 108),
	SIZE(ledger_nlm_owner, 240),
	FIELD(ledger_nfs4_copy, synchronous, 1),
	FIELD(ledger_nfs4_copy, is_offloaded, 2),
	FIELD(ledger_nfs4_copy, epoch, 4),
	FIELD(ledger_nfs4_copy, slot, 8),
	FIELD(ledger_nfs4_copy, sequence, 12),
	FIELD(ledger_nfs4_copy, session, 16),
	FIELD(ledger_nfs4_copy, source_stateid, 32),
	FIELD(ledger_nfs4_copy, stateid, 48),
	FIELD(ledger_nfs4_copy, offload, 64),
	FIELD(ledger_nfs4_copy, source_offset, 80),
	FIELD(ledger_nfs4_copy, offset, 88),
	FIELD(ledger_nfs4_copy, count, 96),
	FIELD(ledger_nfs4_copy, cred, 104),
	FIELD(ledger_nfs4_copy, source, 180),
	FIELD(ledger_nfs4_copy, fh, 312),
	SIZE(ledger_nfs4_copy, 448),
	NUMBER(LEDGER_NLM_CLIENT, 12),
	NUMBER(LEDGER_NLM_OWNER, 13),
	NUMBER(LEDGER_NFS4_COPY, 14),
	FIELD(node_record, flags, 1),
	FIELD(node_record, error, 2),
	FIELD(node_record, handle_length, 3),
	FIELD(node_record, incarnation, 4),
	FIELD(node_record, errors, 6),
	FIELD(node_record, lookups, 8),
	FIELD(node_record, safe_size, 16),
	FIELD(node_record, first_loan, 16),
	FIELD(node_record, stub, 24),
	FIELD(node_record, errors_synced, 32),
	FIELD(node_record, handle, 34),
	SIZE(node_record, 40),
	FIELD(handle_record, flags, 1),
	FIELD(handle_record, errors_by_write, 2),
	FIELD(handle_record, errors_by_close, 4),
	FIELD(handle_record, errors_by_fsync, 6),
	FIELD(handle_record, serial, 8),
	FIELD(handle_record, node, 12),
	FIELD(handle_record, state, 16),
	FIELD(handle_record, open_flags, 20),
	FIELD(handle_record, unique, 24),
	FIELD(handle_record, node_id, 32),
	FIELD(handle_record, object, 40),
	FIELD(handle_record, last_append, 48),
	FIELD(handle_record, write_end, 56),
	FIELD(handle_record, write_least_size, 64),
	FIELD(handle_record, write_thread, 72),
	FIELD(handle_record, cred, 76),
	SIZE(handle_record, 152),
	FIELD(loan_record, dir, 4),
	FIELD(loan_record, until, 8),
	FIELD(loan_record, next, 12),
	FIELD(loan_record, text, 16),
	SIZE(loan_record, 16),
	FIELD(retry_record, thread, 4),
	FIELD(retry_record, until, 8),
	FIELD(retry_record, node, 16),
	FIELD(retry_record, opened, 20),
	FIELD(retry_record, made_by, 24),
	FIELD(retry_record, taken_by, 32),
	SIZE(retry_record, 40),
	FIELD(intent_record, silly_name, 4),
	FIELD(intent_record, unique, 8),
	FIELD(intent_record, offset, 16),
	FIELD(intent_record, object, 24),
	SIZE(intent_record, 24),
	FIELD(waiter_record, request, 8),
	SIZE(waiter_record, 8),
	NUMBER(RECORD_NODE, 32),
	NUMBER(RECORD_FILE, 33),
	NUMBER(RECORD_DIR, 34),
	NUMBER(RECORD_LOAN, 35),
	NUMBER(RECORD_RETRY, 36),
	NUMBER(RECORD_NAME_INTENT, 37),
	NUMBER(RECORD_APPEND_INTENT, 38),
	NUMBER(RECORD_WAITER, 39),
	NUMBER(NODE_TYPE, 15),
	NUMBER(NODE_IS_ROOT, 16),
	NUMBER(NODE_UNSEEN, 32),
	NUMBER(NODE_TAKES_MAPPED_WRITES, 64),
	NUMBER(NODE_HAS_FILES, 128),
	NUMBER(HANDLE_RELEASED, 1),
	NUMBER(HANDLE_UNCACHED, 2),
	NUMBER(HANDLE_FILLS_PAGES, 4),
	NUMBER(HANDLE_LOST_WRITES, 8),
	NUMBER(HANDLE_WRITE_EXTENDS, 16),
	NUMBER(HANDLE_WRITE_FAILED, 32),
	NUMBER(HANDLE_USES_LISTING, 64),
	FIELD(board, format, 0),
	FIELD(board, keeper_pid, 4),
	FIELD(board, mount_id, 8),
	FIELD(board, device, 16),
	FIELD(board, uses_syslog, 24),
	FIELD(board, healthy, 25),
	FIELD(board, yielded, 26),
	FIELD(board, finished, 27),
	FIELD(board, max_write, 28),
	FIELD(board, longest_loan_ns, 32),
	FIELD(board, restarts, 40),
	FIELD(board, upgrades, 48),
	FIELD(board, lost_locks, 56),
	FIELD(board, pause_began, 64),
	FIELD(board, paused_ns, 72),
	FIELD(board, last_pause_ns, 80),
	FIELD(board, stall_began, 88),
	FIELD(board, stalls, 96),
	FIELD(board, stalled_ns, 104),
	FIELD(board, longest_stall_ns, 112),
	FIELD(board, latest_unique, 248),
	FIELD(board, version, 312),
	FIELD(board, init, 376),
	FIELD(board, directory, 632),
	FIELD(board, program, 4728),
	FIELD(board, options, 8824),
	FIELD(board, heirs_options, 74360),
	SIZE(board, 139896),
	FIELD(link_message, type, 0),
	FIELD(link_message, cause, 4),
	FIELD(link_message, fate, 6),
	FIELD(link_message, text, 8),
	SIZE(link_message, 1024),
	NUMBER(LINK_BACKGROUND, 1),
	NUMBER(LINK_ATTACHED, 2),
	NUMBER(LINK_SERVING, 3),
	NUMBER(LINK_YIELDED, 4),
	NUMBER(LINK_REFUSED, 5),
	NUMBER(LINK_SIGNALLED, 6),
	NUMBER(LINK_DEVICE, 64),
	NUMBER(LINK_YIELD, 65),
	NUMBER(LINK_CARRY_ON, 66),
	NUMBER(LINK_FLUSH, 67),
	NUMBER(LINK_STOP, 68),
	NUMBER(START_MOUNT, 0),
	NUMBER(START_RESTART, 1),
	NUMBER(START_UPGRADE, 2),
	NUMBER(START_REMOUNT, 3),
	NUMBER(REQUESTS_KEPT, 0),
	NUMBER(REQUESTS_RESENT, 1),
	NUMBER(REQUESTS_FAILED, 2),
	NUMBER(LINK_FD, 3),
	NUMBER(BOARD_FD, 4),
	NUMBER(LEDGER_FD, 5),
	NUMBER(DEVICE_FD, 6),
	NUMBER(PROGRAM_FD, 7),
};

TEST(no_field_has_moved_and_no_number_has_changed)
{
	for (size_t i = 0; i < sizeof(facts) / sizeof(facts[0]); i++)
		if (facts[i].now != facts[i].released)
			fail_msg("%s is %zu, but was released as %zu",
				 facts[i].name, facts[i].now,
				 facts[i].released);
	assert_string_equal(ROLE_VARIABLE " " ROLE_DAEMON " " ROLE_HEIR
					  " " ROLE_KEEPER,
			    "RDMANFS_ROLE daemon heir keeper");
}

static void put(int fd, off_t offset, const void *bytes, size_t size)
{
	assert_int_equal(pwrite(fd, bytes, size, offset), size);
}

#define PUT_WORDS(fd, offset, ...)                                             \
	put(fd, offset, (const uint32_t[]){ __VA_ARGS__ },                     \
	    sizeof((const uint32_t[]){ __VA_ARGS__ }))

/* By doc/ledger.md: a free record, an extent after it, and a block. */
static int write_by_hand(uint32_t format)
{
	int fd = ledger_create();

	assert_int_equal(ftruncate(fd, 0), 0);
	assert_int_equal(ftruncate(fd, 3 * CHUNK), 0);
	put(fd, 0, "rdmanfs", 8);
	PUT_WORDS(fd, 8, format, 6, (CHUNK + 48) / 8);
	PUT_WORDS(fd, 64 + 8, 48, 2, UINT32_C(1) << 31 | 4096, 1);
	put(fd, CHUNK + 48, "\2", 1);
	PUT_WORDS(fd, CHUNK + 48 + 8, 2 * CHUNK / 8);
	put(fd, 2 * CHUNK, "unstable", 9);
	return fd;
}

TEST(a_ledger_as_the_manual_describes_it_is_taken_over)
{
	const struct ledger_extent *extent;
	int fd = write_by_hand(1);
	struct ledger *ledger;
	size_t index = 0;

	assert_int_equal(ledger_open(fd, &ledger), 0);
	assert_int_equal(ledger_take_over(ledger), 0);
	assert_int_equal(ledger_generation(ledger), 7);
	extent = ledger_next(ledger, LEDGER_EXTENT, sizeof(*extent), &index);
	assert_int_equal(ledger_ref_of(ledger, extent), ledger_root(ledger));
	assert_null(
		ledger_next(ledger, LEDGER_EXTENT, sizeof(*extent), &index));
	assert_string_equal(ledger_inherited_data(ledger, extent->data, 2, 7),
			    "stable");
	assert_null(ledger_inherited_data(ledger, extent->data, 1, CHUNK));
	assert_null(ledger_at(ledger, ledger_root(ledger) + 1, 0, 1));
	assert_int_equal(ledger_ref_of(ledger, ledger_add(ledger, 48)),
			 CHUNK / 8);

	/* The old blocks' room is used again. */
	ledger_adopted(ledger);
	assert_int_equal(ledger_ref_of(ledger, ledger_add(ledger, 8)),
			 2 * CHUNK / 8);
	ledger_close(ledger);
	close(fd);
}

TEST(a_later_format_and_a_damaged_ledger_are_refused)
{
	int fd = write_by_hand(LEDGER_LATEST_FORMAT + 1);
	struct ledger *ledger;

	assert_int_equal(ledger_open(fd, &ledger), -EPROTONOSUPPORT);
	PUT_WORDS(fd, 8, 1);
	PUT_WORDS(fd, 64 + 8, 48, CHUNK);
	assert_int_equal(ledger_open(fd, &ledger), 0);
	assert_int_equal(ledger_take_over(ledger), -EBADMSG);
	ledger_close(ledger);
	close(fd);
}

static uint32_t format_of(int fd)
{
	uint32_t format = 0;

	assert_int_equal(pread(fd, &format, sizeof(format), 8), sizeof(format));
	return format;
}

TEST(format_1_lasts_until_a_record_needs_format_2)
{
	int fd = write_by_hand(1);
	struct ledger *ledger;

	for (uint32_t format = 1; format <= 2; format++) {
		assert_int_equal(ledger_open(fd, &ledger), 0);
		assert_int_equal(ledger_take_over(ledger), 0);
		assert_int_equal(format_of(fd), format);
		ledger_raise_format(ledger, 2);
		assert_int_equal(format_of(fd), 2);
		ledger_close(ledger);
	}
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(format_1_lasts_until_a_record_needs_format_2),
		cmocka_unit_test(no_field_has_moved_and_no_number_has_changed),
		cmocka_unit_test(
			a_ledger_as_the_manual_describes_it_is_taken_over),
		cmocka_unit_test(
			a_later_format_and_a_damaged_ledger_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
