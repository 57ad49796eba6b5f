// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/nfs4/fixture.h"

#include <unistd.h>

#define PATIENCE_MS 30000

struct rdmanfs *fs;

int set_up(void **state)
{
	(void)state;
	sim_device_add(&sim_mlx5, 2);
	model_start();
	return 0;
}

int tear_down(void **state)
{
	const char *violation;

	(void)state;
	if (fs) {
		rpcrdma_shutdown(rdmanfs_client(fs));
		detach();
	}
	sim_server_stop();
	sim_device_remove_all();
	sim_reset();
	violation = sim_take_violation();
	if (violation)
		print_error("%s\n", violation);
	return violation != NULL;
}

int try_attach(const char *list)
{
	struct rdmanfs_options *options;
	struct rdmanfs_target *target;
	int rc;

	assert_int_equal(rdmanfs_target_parse("192.0.2.101:/dir", &target), 0);
	assert_int_equal(rdmanfs_options_create(0, &options), 0);
	assert_int_equal(rdmanfs_options_parse(options, list), 0);
	rc = rdmanfs_attach(target, options, 0, &fs);
	rdmanfs_options_destroy(options);
	rdmanfs_target_destroy(target);
	return rc;
}

void attach(const char *options)
{
	if (try_attach(options))
		fail_msg("%s", rdmanfs_last_error());
}

void detach(void)
{
	rdmanfs_detach(fs);
	fs = NULL;
}

void detach_cleanly(void)
{
	detach();
	assert_int_equal(model.sessions, 0);
	assert_false(model.client_known);
}

struct rdmanfs_info info(void)
{
	struct rdmanfs_info found = { .size = sizeof(found) };

	assert_int_equal(rdmanfs_info(fs, &found), 0);
	return found;
}

int getattr(void)
{
	return rdmanfs_getattr(fs, rdmanfs_root(fs), NULL, NULL);
}

struct rdmanfs_file *open_file(int flags)
{
	struct rdmanfs_file *file;

	assert_int_equal(rdmanfs_create(fs, rdmanfs_root(fs), "file", flags,
					0600, &file, NULL, NULL),
			 0);
	return file;
}

struct rdmanfs_file *open_number(uint8_t number)
{
	const struct rdmanfs_fh fh = { 4, { [3] = number } };
	struct rdmanfs_file *file;

	assert_int_equal(rdmanfs_open(fs, &fh, O_RDWR, &file, NULL, NULL), 0);
	return file;
}

int read_file(struct rdmanfs_file *file)
{
	char data[4];

	return rdmanfs_read(file, data, sizeof(data), 0, NULL, NULL);
}

int write_file(struct rdmanfs_file *file)
{
	int rc = rdmanfs_write(file, "data", 4, 0, RDMANFS_WRITE_STABLE, NULL,
			       NULL);

	return rc < 0 ? rc : 0;
}

int buffer_write(struct rdmanfs_file *file)
{
	int rc = rdmanfs_write(file, "data", 4, 0, RDMANFS_WRITE_BUFFERED, NULL,
			       NULL);

	return rc < 0 ? rc : 0;
}

int lock_file(struct rdmanfs_file *file, int type, uint64_t offset,
	      uint64_t length)
{
	const struct rdmanfs_lock lock = { 1, offset, length, type };

	return rdmanfs_lock(file, &lock, 0, NULL);
}

static void done(void *context, int status)
{
	struct pending *pending = context;

	pending->status = status;
	rpcrdma_wake(rdmanfs_client(fs), &pending->done);
}

const struct rdmanfs_call *later(struct pending *pending)
{
	*pending = (struct pending){
		.call = { .size = sizeof(pending->call),
			  .done = done,
			  .context = pending },
	};
	return &pending->call;
}

int outcome(struct pending *pending)
{
	assert_int_equal(
		rpcrdma_wait(rdmanfs_client(fs), &pending->done, PATIENCE_MS),
		0);
	return pending->status;
}

void nap(unsigned int naps, const char *condition)
{
	if (naps > PATIENCE_MS)
		fail_msg("still false: %s", condition);
	usleep(1000);
}

void await_renewals(void)
{
	unsigned int before = model.ran[OP_SEQUENCE];

	IDLE_UNTIL(model.ran[OP_SEQUENCE] >= before + 2);
}

void suffer(enum outage outage)
{
	PROGRESS_UNTIL(!model.drop_op);
	if (outage == CRASH)
		model_crash();
	assert_int_equal(rpcrdma_connection_drop(rdmanfs_client(fs), 0), 0);
}

uint32_t call_back(const uint32_t *op, size_t count)
{
	assert_int_equal(model_call_op(op, count), 0);
	IDLE_UNTIL(atomic_exchange(&model.answers, 0));
	assert_int_equal(model.accept_status, SUCCESS);
	return model.answer[0];
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return run_back_channel_tests() + run_callback_tests() +
	       run_session_tests() + run_state_tests() + run_reclaim_tests() +
	       run_lost_lock_tests() + run_unseen_open_tests() +
	       run_refusal_tests() + run_leaving_tests() + run_inherit_tests() +
	       run_hostile_tests() + run_owner_tests() + run_acl_tests() +
	       run_whole_file_tests() + run_write_back_tests() +
	       run_range_tests() + run_offload_tests() + run_xattr_tests();
}
