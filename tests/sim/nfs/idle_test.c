// SPDX-License-Identifier: BSD-3-Clause
/* Write-back for an application that has stopped calling the library. */
#include "tests/sim/nfs/filer.h"

static const char data[FILER_BYTES] = "the first bytes";

static void buffer(size_t count, uint64_t offset)
{
	assert_int_equal(rdmanfs_write(filer.file, data, count, offset,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 count);
}

static void begin(void)
{
	filer_begin("timeo=6000,wsize=4096");
	filer_hurry();
}

static void assert_stable_while_idle(size_t size)
{
	AWAIT_IDLE(!filer_info().uncommitted_bytes);
	assert_int_equal(filer.disk.size, size);
	assert_memory_equal(filer.disk.data, data, size);
}

TEST(a_small_write_is_sent_and_committed)
{
	begin();
	buffer(10, 0);
	assert_stable_while_idle(10);
	filer_end();
}

static bool is_busy_and_then_restarts(struct sim_call *call,
				      enum nfsproc3 procedure)
{
	bool busy = filer.calls[procedure] == 1;

	if (busy) {
		PUT(call, NFS3ERR_JUKEBOX, 0, 0);
	} else if (procedure == NFSPROC3_COMMIT) {
		filer.cache = filer.disk;
		filer.verifier++;
	}
	return busy;
}

TEST(what_the_server_puts_off_or_loses_is_written_again)
{
	begin();
	filer.quirk = is_busy_and_then_restarts;
	buffer(8192, 0);
	assert_stable_while_idle(8192);
	assert_int_equal(filer_info().rewrites, 2);
	filer_end();
}

/* A letter for each callback, in the order that they ran. */
static char order[8];
static atomic_uint callbacks;
static pthread_t application;

static void note(char letter)
{
	order[callbacks++] =
		pthread_equal(pthread_self(), application) ? letter : '!';
}

static void completed(void *letter, int status)
{
	note(status < 0 ? '!' : *(const char *)letter);
}

static void released(void *letter)
{
	(void)letter;
	note('r');
}

#define NOTING(letter)                                                         \
	(&(struct rdmanfs_call){ .size = sizeof(struct rdmanfs_call),          \
				 .done = completed,                            \
				 .release = released,                          \
				 .context = (void *)(letter) })

/* Each overlaps the one before, and so waits for its answer. */
TEST(callbacks_wait_for_the_application_and_later_writes_do_not)
{
	const size_t lent = 200;

	begin();
	application = pthread_self();
	assert_int_equal(rdmanfs_write(filer.file, data, 100, 0,
				       RDMANFS_WRITE_STABLE, NULL, NOTING("s")),
			 0);
	assert_int_equal(rdmanfs_write(filer.file, data, lent, 0,
				       RDMANFS_WRITE_UNSTABLE, NULL,
				       NOTING("u")),
			 0);
	assert_int_equal(rdmanfs_truncate(filer.file, 5, NULL, NOTING("t")), 0);
	assert_int_equal(rdmanfs_write(filer.file, data, 50, 0,
				       RDMANFS_WRITE_BUFFERED, NULL,
				       NOTING("b")),
			 0);
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NOTING("y")), 0);

	AWAIT_IDLE(filer_info().uncommitted_bytes <= lent);
	assert_int_equal(filer.disk.size, 50);
	assert_int_equal(callbacks, 0);
	AWAIT(callbacks == 6);
	for (const char *letter = "sutbry"; *letter; letter++)
		assert_non_null(strchr(order, *letter));
	assert_true(strchr(order, 'u') < strchr(order, 'r'));
	assert_true(strchr(order, 'r') < strchr(order, 'y'));
	filer_end();
}

static void count_release(void *count)
{
	++*(atomic_uint *)count;
}

TEST(a_lent_buffer_is_committed_and_released_only_in_a_call)
{
	atomic_uint releases = 0;
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .release = count_release,
					   .context = &releases };

	filer_begin("timeo=6000,wsize=4096");
	assert_int_equal(rdmanfs_write(filer.file, data, 100, 0,
				       RDMANFS_WRITE_UNSTABLE, NULL, &call),
			 100);
	/* It shares the COMMIT, and is settled after the lent one. */
	buffer(4096, 100);
	filer_hurry();
	AWAIT_IDLE(filer_info().uncommitted_bytes <= 100);
	assert_memory_equal(filer.disk.data, data, 100);
	assert_int_equal(releases, 0);
	filer_end();
	assert_int_equal(releases, 1);
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(a_small_write_is_sent_and_committed),
		WORLD_TEST(what_the_server_puts_off_or_loses_is_written_again),
		WORLD_TEST(
			callbacks_wait_for_the_application_and_later_writes_do_not),
		WORLD_TEST(
			a_lent_buffer_is_committed_and_released_only_in_a_call),
	};

	return RUN_TESTS(tests, argc, argv);
}
