// SPDX-License-Identifier: BSD-3-Clause
/*
 * Delegations and small files, on the model of NFSv4. IDLE() waits as an idle
 * application does: no callback of the caches runs meanwhile.
 */
#include "rpc/fs/attr-cache.h"
#include "rpc/nfs/calls/whole-file.h"
#include "rpc/fs/open-ahead.h"
#include "rpc/nfs/v4/callback.h"
#include "tests/sim/fs/fixture.h"
#include "tests/sim/nfs4/model.h"

#define IDLE(condition)                                                        \
	for (unsigned int naps = 0; !(condition); usleep(1000))                \
	assert_in_range(naps++, 0, 30000)

#define NFS4ERR_NOENT 2
#define NFS4ERR_ACCESS 13

#define FILE_A "#a"
#define HANDLE_A 0x23610000

static unsigned int calls_before;

static unsigned int new_calls(void)
{
	unsigned int count = model.user_calls - calls_before;

	calls_before += count;
	return count;
}

static struct rdmanfs_info counts(void)
{
	struct rdmanfs_info found = { .size = sizeof(found) };

	assert_ok(rdmanfs_info(alice.cache->fs, &found));
	return found;
}

static bool is_delegated(struct fs_inode *inode)
{
	bool delegated;

	fs_hold(inode);
	delegated = fs_inode_is_delegated(inode);
	fs_unhold(inode);
	return delegated;
}

static struct fs_file *open_inode(const struct user *user,
				  struct fs_inode *inode, int flags)
{
	struct fs_file *file;

	assert_ok(end_open(start_open(user, inode, NULL, flags), &file));
	return file;
}

static void close_file(struct fs_file *file)
{
	assert_ok(file_close(file));
	await_closes();
}

static struct fs_inode *begin_with(const char *options)
{
	struct fs_inode *inode;

	attach_model(options);
	model.size = 4;
	model.delegates = true;
	IDLE(model.back_peer);
	inode = inode_at(&alice, FILE_A);
	new_calls();
	return inode;
}

/* Leaves a delegation, and nothing open on either side. */
static void win(struct fs_inode *inode, int flags)
{
	close_file(open_inode(&alice, inode, flags));
	assert_true(is_delegated(inode));
	IDLE(!model_count(MODEL_OPEN));
	new_calls();
}

static struct fs_inode *begin(int flags)
{
	struct fs_inode *inode = begin_with("");

	win(inode, flags);
	return inode;
}

static uint32_t call_back(const uint32_t *op, size_t count)
{
	unsigned int before = model.answers;

	assert_ok(model_call_op(op, count));
	IDLE(model.answers > before);
	return model.answer[0];
}

static void recall(void)
{
	assert_int_equal(call_back(WORDS(OP_CB_RECALL, 1, model.last_delegation,
					 0, 0, FALSE, 4, HANDLE_A)),
			 NFS4_OK);
}

static void await_return(void)
{
	IDLE(!model_count(MODEL_DELEGATION) && !counts().delegations_held);
}

static void assert_sees_a_change(struct fs_inode *inode)
{
	model.size = 9;
	model.change++;
	close_file(open_inode(&alice, inode, O_RDONLY));
	assert_int_equal(inode->attr.size, 9);
}

/* Counting calls */

TEST(a_small_file_is_opened_and_read_in_one_call)
{
	struct fs_inode *inode = begin_with("");
	struct fs_file *file;

	pass_seconds(100);
	file = open_inode(&alice, inode, O_RDONLY);
	assert_text(file, "data");
	close_file(file);
	assert_int_equal(new_calls(), 1);
	assert_int_equal(alice.cache->first_read_bytes, 0);
}

static void open_ahead(struct fs_op *op, fs_step_fn next)
{
	fs_lookup_and_open_ahead(op, 1, next);
}

static struct fs_inode *look_up_to_open(const char *name)
{
	struct request *request = start_on_name(&alice, name, open_ahead);
	struct fs_inode *inode;

	assert_ok(request_wait(request));
	inode = fs_inode_get(request->op.child);
	request_end(request);
	return inode;
}

TEST(a_look_up_can_open_and_read_for_the_open_that_follows)
{
	struct fs_file *file;

	begin_with("");
	file = open_inode(&alice, look_up_to_open("#b"), O_RDONLY);
	fs_inode_put(file->inode);
	assert_text(file, "data");
	close_file(file);
	assert_int_equal(new_calls(), 1);
	assert_int_equal(alice.cache->first_read_bytes, 0);
	IDLE(!model_count(MODEL_OPEN));
}

TEST(what_was_opened_ahead_gives_another_user_no_rights)
{
	struct fs_inode *inode;
	struct fs_file *file;

	begin_with("");
	inode = look_up_to_open("#b");
	model.denied = RDMANFS_ACCESS_READ | RDMANFS_ACCESS_EXECUTE;
	assert_int_equal(
		end_open(start_open(&bob, inode, NULL, O_RDONLY), &file),
		-EACCES);
	fs_inode_put(inode);
}

TEST(what_was_opened_ahead_goes_with_its_delegation)
{
	struct fs_inode *inode = begin_with("");

	fs_inode_put(look_up_to_open(FILE_A));
	assert_int_not_equal(alice.cache->first_read_bytes, 0);
	recall();
	await_return();
	IDLE(!alice.cache->first_read_bytes);
	assert_sees_a_change(inode);
}

TEST(nothing_stays_of_an_open_ahead_that_won_no_delegation)
{
	struct fs_inode *inode = begin_with("");

	model.delegates = false;
	fs_inode_put(look_up_to_open(FILE_A));
	await_closes();
	assert_int_equal(alice.cache->first_read_bytes, 0);
	IDLE(!model_count(MODEL_OPEN));
	assert_sees_a_change(inode);
}

TEST(what_cannot_be_opened_ahead_is_still_looked_up)
{
	struct fs_inode *inode;

	begin_with("");
	inode = look_up_to_open("link");
	assert_true(S_ISLNK(inode->attr.mode));
	fs_inode_put(inode);
	model_fail(OP_OPEN, NFS4ERR_ACCESS, 1);
	fs_inode_put(look_up_to_open("#b"));
	assert_int_equal(new_calls(), 4);

	model_fail(OP_OPEN, NFS4ERR_NOENT, 1);
	assert_int_equal(request_end(start_on_name(&alice, "#c", open_ahead)),
			 -ENOENT);
	assert_int_equal(new_calls(), 1);
	assert_int_equal(alice.cache->first_read_bytes, 0);
}

TEST(a_look_up_does_not_wait_until_it_can_open_ahead)
{
	begin_with("");
	model_fail(OP_OPEN, NFS4ERR_GRACE, 1);
	fs_inode_put(look_up_to_open("#b"));
	model_fail(OP_OPEN, NFS4ERR_DELAY, 1);
	fs_inode_put(look_up_to_open("#c"));
	assert_int_equal(model.ran[OP_OPEN], 0);
}

TEST(a_delegated_file_is_opened_and_closed_with_no_call)
{
	struct fs_inode *inode = begin(O_RDONLY);
	uint32_t generation = inode->generation;
	struct fs_file *file;

	pass_seconds(1000);
	assert_int_equal(stat_of(&alice, inode).st_size, 4);
	pass_seconds(1000);
	close_file(open_inode(&alice, inode, O_RDONLY));
	assert_int_equal(new_calls(), 0);
	assert_int_equal(inode->generation, generation);

	file = open_inode(&alice, inode, O_RDONLY);
	assert_text(file, "data");
	assert_int_equal(model.io_kind, MODEL_DELEGATION);
	assert_int_equal(model.ran[OP_OPEN], 1);
	close_file(file);
}

TEST(a_small_file_is_made_and_written_in_two_calls)
{
	struct fs_file *file;

	begin_with("");
	assert_ok(end_open(
		start_open(&alice, alice.cache->root, "#b", O_WRONLY | O_EXCL),
		&file));
	assert_ok(file_write(file, 0, "mine"));
	close_file(file);
	assert_string_equal(model.stable, "mine");
	assert_int_equal(new_calls(), 2);
	IDLE(!model_count(MODEL_OPEN));
	assert_int_equal(counts().delegations_granted, 0);
}

TEST(closes_share_a_compound_and_one_that_fails_stops_no_other)
{
	struct fs_inode *inode = begin_with("delegations=0");
	struct fs_file *files[30];
	unsigned int before;

	for (size_t i = 0; i < 30; i++)
		files[i] = open_inode(&alice, inode, O_RDONLY);
	before = model.ran[OP_SEQUENCE];
	model.hold_op = OP_CLOSE;
	for (size_t i = 0; i < 30; i++)
		close_file(files[i]);
	IDLE(sim_server_waiting());
	model_fail(OP_CLOSE, NFS4ERR_DELAY, 1);
	sim_server_resume();
	IDLE(!model_count(MODEL_OPEN));
	assert_in_range(model.ran[OP_SEQUENCE] - before, 2, 6);
	assert_int_equal(new_calls(), 30);
	assert_int_equal(counts().delegations_granted, 0);
}

TEST(data_that_came_with_an_open_is_never_stale)
{
	struct fs_inode *inode = begin_with("");
	struct fs_file *file = open_inode(&alice, inode, O_RDONLY);
	struct fs_file *reader;

	recall();
	assert_text(file, "data");
	assert_int_equal(model.ran[OP_READ], 2);
	close_file(file);
	await_return();

	/* Linux delegates a file that only we have open for writing. */
	file = open_inode(&alice, inode, O_WRONLY);
	reader = open_inode(&alice, inode, O_RDONLY);
	assert_int_equal(model.ran[OP_READ], 3);
	assert_ok(file_write(file, 0, "mine"));
	assert_ok(file_fsync(file));
	assert_text(reader, "data");
	assert_int_equal(model.ran[OP_READ], 4);
}

TEST(an_open_whose_reply_is_lost_with_its_data_is_made_again)
{
	struct fs_inode *inode = begin_with("");
	struct request *request;
	struct fs_file *file;

	model.drop_op = OP_READ;
	request = start_open(&alice, inode, NULL, O_RDONLY);
	IDLE(!model.drop_op);
	sim_hang_up(NULL);
	assert_ok(end_open(request, &file));
	assert_text(file, "data");
	assert_int_equal(model_count(MODEL_OPEN), 1);
	assert_false(is_delegated(inode));
	IDLE(model.ran[OP_BIND_CONN_TO_SESSION]);
	recall();
	await_return();
}

TEST(data_is_not_fetched_with_opens_that_win_nothing)
{
	struct fs_inode *inode = begin_with("");

	model.delegates = false;
	for (int i = 0; i < 3; i++)
		close_file(open_inode(&alice, inode, O_RDONLY));
	assert_int_equal(model.ran[OP_READ], 1);
	assert_int_equal(new_calls(), 3);
}

TEST(rights_are_still_each_callers_own)
{
	struct fs_inode *inode = begin(O_RDONLY);
	struct fs_file *file;

	model.denied = RDMANFS_ACCESS_READ;
	assert_int_equal(
		end_open(start_open(&bob, inode, NULL, O_RDONLY), &file),
		-EACCES);
	assert_int_equal(new_calls(), 1);
	close_file(open_inode(&alice, inode, O_RDONLY));
	assert_int_equal(new_calls(), 0);
}

/* The change of ACL hides behind our own truncation. */
TEST(rights_from_before_a_delegation_open_nothing_under_it)
{
	struct fs_inode *inode = begin_with("");
	struct fs_file *file;

	assert_ok(user_access(&alice, FILE_A, R_OK | W_OK));
	assert_ok(user_access(&bob, FILE_A, R_OK));
	model.change++;
	close_file(open_inode(&alice, inode, O_RDWR | O_TRUNC));
	assert_true(is_delegated(inode));
	model.denied = RDMANFS_ACCESS_READ;
	assert_int_equal(
		end_open(start_open(&bob, inode, NULL, O_RDONLY), &file),
		-EACCES);
}

TEST(our_writes_under_a_delegation_are_no_foreign_change)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct fs_file *file = open_inode(&alice, inode, O_RDWR);
	uint32_t generation = inode->generation;

	assert_ok(file_write(file, 0, "mine"));
	close_file(file);
	assert_string_equal(model.stable, "mine");
	assert_int_equal(model.io_kind, MODEL_DELEGATION);
	close_file(open_inode(&alice, inode, O_RDONLY));
	assert_int_equal(new_calls(), 1);
	assert_int_equal(inode->generation, generation);
}

/* The server's calls */

TEST(a_recall_is_answered_while_the_application_is_idle)
{
	struct fs_inode *inode = begin(O_RDONLY);
	struct fs_file *file = open_inode(&alice, inode, O_RDONLY);

	open_inode(&alice, inode, O_RDONLY);
	model_fail(OP_OPEN, NFS4ERR_DELAY, 2);
	recall();
	await_return();
	assert_int_equal(model.opens_at_return, 2);
	assert_int_equal(model.delegated_claims, 2);
	assert_int_equal(counts().delegations_recalled, 1);
	assert_text(file, "data");
	assert_int_equal(model.io_kind, MODEL_OPEN);
	assert_sees_a_change(inode);
}

TEST(a_recall_sends_unwritten_data_first)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct fs_file *file = open_inode(&alice, inode, O_RDWR);

	assert_ok(file_write(file, 0, "mine"));
	model.hold_op = OP_WRITE;
	recall();
	IDLE(sim_server_waiting());
	assert_int_equal(model_count(MODEL_DELEGATION), 1);
	sim_server_resume();
	await_return();
	assert_int_equal(model.writes_at_return, 1);
	assert_string_equal(model.written, "mine");
	close_file(file);
	assert_string_equal(model.stable, "mine");
}

TEST(a_grant_that_a_recall_overtakes_is_not_trusted)
{
	struct fs_inode *inode = begin_with("");
	struct request *request;
	struct fs_file *file;

	model.hold_op = OP_OPEN;
	request = start_open(&alice, inode, NULL, O_RDONLY);
	IDLE(sim_server_waiting());
	recall();
	await_return();
	sim_server_resume();
	assert_ok(end_open(request, &file));
	assert_false(is_delegated(inode));
	assert_sees_a_change(inode);
}

static uint32_t ask_for_attr(void)
{
	return call_back(WORDS(OP_CB_GETATTR, 4, HANDLE_A, 1,
			       1U << FATTR4_CHANGE | 1U << FATTR4_SIZE));
}

static void assert_attr_told(uint32_t change, uint32_t size)
{
	const uint32_t *values;

	assert_int_equal(ask_for_attr(), NFS4_OK);
	values = model.answer + model.answer_words - 4;
	assert_int_equal(values[1], change);
	assert_int_equal(values[3], size);
}

TEST(the_server_is_told_whether_we_have_written)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct fs_file *file = open_inode(&alice, inode, O_RDWR);
	uint32_t change = model.change;

	assert_attr_told(change, 4);
	assert_true(is_delegated(inode));
	assert_ok(file_write(file, 4, "more"));
	assert_ok(file_fsync(file));
	assert_attr_told(change + 1, 8);
	await_return();
}

/* The size that came with the grant would be told for as long as it is held. */
static void write_during_open(struct fs_inode *inode, struct fs_inode *where,
			      const char *name)
{
	struct fs_file *file = open_inode(&alice, inode, O_WRONLY);
	struct request *request;

	model.hold_op = OP_OPEN;
	request = start_open(&alice, where, name, O_RDWR);
	IDLE(sim_server_waiting());
	assert_ok(file_write(file, 4, "more"));
	assert_ok(file_fsync(file));
	assert_int_equal(model_count(MODEL_DELEGATION), 1);
	sim_server_resume();
	assert_ok(end_open(request, &file));
	assert_int_equal(ask_for_attr(), NFS4ERR_BADHANDLE);
	await_return();
}

TEST(a_grant_that_our_write_overtakes_is_not_kept)
{
	struct fs_inode *inode = begin_with("");

	write_during_open(inode, inode, NULL);
	write_during_open(inode, alice.cache->root, FILE_A);
}

TEST(the_server_is_told_no_size_from_before_a_whole_write)
{
	struct nfs_whole_walk walk;
	struct rdmanfs_result result = { .size = sizeof(result) };

	begin(O_RDWR);
	model_fail(OP_DELEGRETURN, NFS4ERR_DELAY, MODEL_FOREVER);
	assert_ok(nfs_write_whole(alice.cache->fs, fs_handle(alice.cache->root),
				  FILE_A, "longer", 6, 0, 0644, &result, &walk,
				  NULL));
	assert_int_equal(ask_for_attr(), NFS4ERR_BADHANDLE);
	model_fail(0, 0, 0);
	await_return();
}

/* Names them "#a", "#b" and so on. */
static void read_files(char first, char last)
{
	for (char name[] = { '#', first, 0 }; name[1] <= last; name[1]++)
		close_file(open_file(&alice, name, O_RDONLY));
}

TEST(the_server_can_ask_for_some_back)
{
	struct fs_inode *inode = begin_with("");

	read_files('a', 'e');
	read_files('a', 'a');
	call_back(WORDS(OP_CB_RECALL_ANY, 0, 1, NFS4_RECALL_WRITE_DELEGATIONS));
	assert_true(is_delegated(inode));
	call_back(WORDS(OP_CB_RECALL_ANY, 2, 1, NFS4_RECALL_READ_DELEGATIONS));
	IDLE(counts().delegations_held == 2);
	assert_int_equal(model_count(MODEL_DELEGATION), 2);
	assert_true(is_delegated(inode));
}

/* Bounds */

TEST(the_least_recently_used_make_room)
{
	struct fs_inode *inode = begin_with("delegations=4");

	open_inode(&alice, inode, O_RDONLY);
	read_files('b', 'z');
	IDLE(counts().delegations_held <= 4);
	assert_in_range(model_count(MODEL_DELEGATION), 2, 4);
	assert_in_range(counts().delegations_granted, 15, 26);
	assert_true(is_delegated(inode));
}

/* The model's lease is read again after a restart. */
static struct fs_inode *begin_with_lease(uint32_t seconds, int flags)
{
	struct fs_inode *inode = begin_with("");

	model.lease = seconds;
	model_restart();
	sim_hang_up(NULL);
	IDLE(counts().state_recoveries);
	while (!is_delegated(inode))
		close_file(open_inode(&alice, inode, flags));
	return inode;
}

TEST(one_that_is_long_unused_is_returned)
{
	begin_with_lease(1, O_RDONLY);
	await_return();
}

/* Our own changes */

static void assert_returned_before(uint32_t op)
{
	assert_int_equal(model.ran[op], 1);
	assert_int_equal(model.changes_under_delegation, 0);
	assert_int_equal(model.ran[OP_DELEGRETURN], 1);
}

TEST(it_is_returned_and_the_file_closed_before_a_removal)
{
	struct fs_inode *inode = begin_with("");

	close_file(open_inode(&alice, inode, O_RDONLY));
	assert_ok(user_unlink(&alice, FILE_A));
	assert_returned_before(OP_REMOVE);
	assert_int_equal(model.opens_at_change, 0);
}

TEST(it_is_returned_before_a_rename)
{
	begin(O_RDONLY);
	assert_ok(user_rename(&alice, FILE_A, "no"));
	assert_returned_before(OP_RENAME);
}

TEST(it_is_returned_before_a_link)
{
	begin(O_RDONLY);
	assert_ok(user_link(&alice, FILE_A, "no"));
	assert_returned_before(OP_LINK);
}

TEST(it_is_returned_before_a_change_of_mode)
{
	struct stat st;

	assert_ok(end_stat(
		start_setattr(&alice, begin(O_RDWR), RDMANFS_SET_MODE, 0),
		&st));
	assert_returned_before(OP_SETATTR);
}

TEST(none_is_asked_for_a_file_whose_attributes_we_are_setting)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct stat st;

	assert_ok(end_stat(start_setattr(&alice, inode, RDMANFS_SET_MODE, 0600),
			   &st));
	open_inode(&alice, inode, O_RDONLY);
	assert_int_equal(counts().delegations_granted, 1);
}

/* It has its turn among the writes that the return would wait for. */
TEST(a_truncation_and_a_recall_do_not_wait_for_each_other)
{
	struct fs_inode *inode = begin_with_lease(3600, O_RDWR);
	struct request *request;
	struct stat st;

	open_inode(&alice, inode, O_RDWR);
	model.hold_op = OP_OPEN;
	recall();
	IDLE(sim_server_waiting());
	request = start_setattr(&alice, inode, RDMANFS_SET_SIZE, 0);
	assert_waits(request);
	sim_server_resume();
	await_return();
	assert_ok(end_stat(request, &st));
	assert_returned_before(OP_SETATTR);
}

TEST(one_for_reading_is_returned_before_an_open_for_writing)
{
	open_inode(&alice, begin(O_RDONLY), O_WRONLY);
	assert_int_equal(model.changes_under_delegation, 0);
	assert_int_equal(model.ran[OP_DELEGRETURN], 1);
}

TEST(the_handle_api_asks_for_none_and_its_changes_end_them)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct rdmanfs *fs = alice.cache->fs;
	struct rdmanfs_file *plain;

	assert_ok(
		rdmanfs_open(fs, fs_handle(inode), O_RDWR, &plain, NULL, NULL));
	assert_sees_a_change(inode);
	assert_int_equal(counts().delegations_granted, 1);
	assert_ok(rdmanfs_close(plain, NULL));

	win(inode, O_RDONLY);
	assert_ok(rdmanfs_remove(fs, rdmanfs_root(fs), FILE_A, NULL, NULL));
	assert_false(is_delegated(inode));
}

/* Losing them */

TEST(none_is_trusted_beyond_the_lease)
{
	struct fs_inode *inode = begin_with_lease(1, O_RDONLY);
	struct request *request;
	struct fs_file *file;

	open_inode(&alice, inode, O_RDONLY);
	model.hold_op = OP_SEQUENCE;
	IDLE(!is_delegated(inode));
	model_revoke(MODEL_DELEGATION);
	model.size = 9;
	model.change++;
	request = start_open(&alice, inode, NULL, O_RDONLY);
	sim_server_resume();
	assert_ok(end_open(request, &file));
	assert_int_equal(inode->attr.size, 9);
	await_return();
}

TEST(io_outlives_a_revoked_delegation)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct fs_file *file = open_inode(&alice, inode, O_RDWR);

	model_revoke(MODEL_DELEGATION);
	assert_ok(file_write(file, 0, "mine"));
	assert_ok(file_fsync(file));
	assert_string_equal(model.stable, "mine");
	assert_int_equal(model.io_kind, MODEL_OPEN);
	assert_false(is_delegated(inode));
	await_return();
}

TEST(one_that_was_returned_too_late_is_freed_and_others_follow)
{
	struct fs_inode *inode = begin(O_RDONLY);

	read_files('b', 'd');
	model.revokes_as_linux = true;
	model_revoke(MODEL_DELEGATION);
	read_files('e', 'e');
	await_return();
	IDLE((close_file(open_inode(&alice, inode, O_RDONLY)),
	      is_delegated(inode)));
}

TEST(none_is_asked_for_while_the_server_reports_a_revoked_one)
{
	begin_with("");
	model.back_flags = SEQ4_STATUS_RECALLABLE_STATE_REVOKED;
	read_files('b', 'e');
	assert_int_equal(model.last_delegation, 0);
}

TEST(after_a_restart_the_opens_under_one_are_reclaimed)
{
	struct fs_inode *inode = begin(O_RDWR);
	struct fs_file *file = open_inode(&alice, inode, O_RDWR);

	model_restart();
	sim_hang_up(NULL);
	IDLE(counts().state_recoveries);
	assert_false(is_delegated(inode));
	assert_int_equal(model.reclaims, 1);
	await_return();
	assert_ok(file_write(file, 0, "mine"));
	close_file(file);
	assert_string_equal(model.stable, "mine");
	assert_sees_a_change(inode);
}

TEST(all_are_returned_when_the_back_channel_has_been_down)
{
	struct fs_inode *inode = begin(O_RDONLY);

	open_inode(&alice, inode, O_RDONLY);
	read_files('b', 'd');
	sim_hang_up(NULL);
	await_return();
	assert_int_equal(model.delegated_claims, 1);
	assert_sees_a_change(inode);
}

int run_delegation_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_small_file_is_opened_and_read_in_one_call),
		CASE(a_look_up_can_open_and_read_for_the_open_that_follows),
		CASE(what_was_opened_ahead_gives_another_user_no_rights),
		CASE(what_was_opened_ahead_goes_with_its_delegation),
		CASE(nothing_stays_of_an_open_ahead_that_won_no_delegation),
		CASE(what_cannot_be_opened_ahead_is_still_looked_up),
		CASE(a_look_up_does_not_wait_until_it_can_open_ahead),
		CASE(a_delegated_file_is_opened_and_closed_with_no_call),
		CASE(a_small_file_is_made_and_written_in_two_calls),
		CASE(closes_share_a_compound_and_one_that_fails_stops_no_other),
		CASE(data_that_came_with_an_open_is_never_stale),
		CASE(an_open_whose_reply_is_lost_with_its_data_is_made_again),
		CASE(data_is_not_fetched_with_opens_that_win_nothing),
		CASE(rights_are_still_each_callers_own),
		CASE(rights_from_before_a_delegation_open_nothing_under_it),
		CASE(our_writes_under_a_delegation_are_no_foreign_change),
		CASE(a_recall_is_answered_while_the_application_is_idle),
		CASE(a_recall_sends_unwritten_data_first),
		CASE(a_grant_that_a_recall_overtakes_is_not_trusted),
		CASE(the_server_is_told_whether_we_have_written),
		CASE(a_grant_that_our_write_overtakes_is_not_kept),
		CASE(the_server_is_told_no_size_from_before_a_whole_write),
		CASE(the_server_can_ask_for_some_back),
		CASE(the_least_recently_used_make_room),
		CASE(one_that_is_long_unused_is_returned),
		CASE(it_is_returned_and_the_file_closed_before_a_removal),
		CASE(it_is_returned_before_a_rename),
		CASE(it_is_returned_before_a_link),
		CASE(it_is_returned_before_a_change_of_mode),
		CASE(none_is_asked_for_a_file_whose_attributes_we_are_setting),
		CASE(a_truncation_and_a_recall_do_not_wait_for_each_other),
		CASE(one_for_reading_is_returned_before_an_open_for_writing),
		CASE(the_handle_api_asks_for_none_and_its_changes_end_them),
		CASE(none_is_trusted_beyond_the_lease),
		CASE(io_outlives_a_revoked_delegation),
		CASE(one_that_was_returned_too_late_is_freed_and_others_follow),
		CASE(none_is_asked_for_while_the_server_reports_a_revoked_one),
		CASE(after_a_restart_the_opens_under_one_are_reclaimed),
		CASE(all_are_returned_when_the_back_channel_has_been_down),
	};

	return cmocka_run_group_tests_name("delegations", tests, NULL, NULL);
}
