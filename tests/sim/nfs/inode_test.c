// SPDX-License-Identifier: BSD-3-Clause
/* Inodes, as the layer above uses them. */
#include "rpc/nfs/core/inode.h"
#include "tests/sim/nfs/filer.h"
#include "tests/unit/unit.h"

#define THREADS 4

static const char data[8192] = "the first bytes";
static atomic_uint made, released;

static void init(struct nfs_inode *inode)
{
	inode->upper[0] += ++made;
}

static void release(struct nfs_inode *inode)
{
	/* It would hang if fs->lock were held. */
	nfs_file_any(inode->fs);
	released++;
}

static const struct nfs_inode_class numbered = {
	.size = sizeof(uint64_t),
	.init = init,
	.release = release,
};

/* Returns the file's inode, pinned and not open. */
static struct nfs_inode *begin(void)
{
	filer_begin("wsize=4096");
	assert_int_equal(rdmanfs_close(filer.file, NULL), 0);
	made = 0;
	released = 0;
	filer.fs->inode_class = &numbered;
	return nfs_inode_pin(filer.fs, &filer.fh);
}

static void end(struct nfs_inode *inode)
{
	nfs_inode_unpin(inode);
	filer_end();
	assert_int_equal(released, made);
}

static struct rdmanfs_file *open_file(void)
{
	struct rdmanfs_file *file;

	assert_int_equal(
		rdmanfs_open(filer.fs, &filer.fh, O_RDWR, &file, NULL, NULL),
		0);
	return file;
}

static int write_some(struct rdmanfs_file *file, enum rdmanfs_write_kind kind)
{
	return rdmanfs_write(file, data, sizeof(data), 0, kind, NULL, NULL);
}

TEST(pins_and_opens_share_an_inode_until_the_last_goes)
{
	struct nfs_inode *inode = begin();
	struct rdmanfs_file *file;

	assert_int_equal(inode->upper[0], 1);
	assert_null(inode->writeback);
	file = open_file();
	assert_ptr_equal(file->inode, inode);
	nfs_inode_unpin(inode);
	assert_ptr_equal(nfs_inode_pin(filer.fs, &filer.fh), inode);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	assert_null(inode->writeback);
	assert_int_equal(released, 0);
	end(inode);
}

static void add_number(struct nfs_inode *inode, void *sum)
{
	*(unsigned int *)sum += inode->upper[0];
}

TEST(a_reused_handle_gets_a_new_inode_and_the_old_one_keeps_its_writes)
{
	struct nfs_inode *inode = begin();
	struct rdmanfs_file *old = open_file();
	unsigned int sum = 0;

	assert_int_equal(write_some(old, RDMANFS_WRITE_BUFFERED), sizeof(data));
	nfs_inode_unhash(inode);
	nfs_inode_unhash(inode);
	assert_ptr_not_equal(open_file()->inode, inode);
	nfs_inode_for_each_pinned(filer.fs, add_number, &sum);
	assert_int_equal(sum, 1 + 2);

	assert_int_equal(rdmanfs_truncate(old, 10, NULL, NULL), 0);
	filer_crash();
	assert_int_equal(rdmanfs_close(old, NULL), 0);
	assert_int_equal(filer.disk.size, 10);
	end(inode);
}

TEST(an_inode_is_dirty_until_its_writes_are_stable)
{
	struct nfs_inode *inode = begin();
	struct rdmanfs_file *file;

	assert_int_equal(nfs_inode_sync(inode, NULL, NULL), 0);
	file = open_file();
	assert_int_equal(write_some(file, RDMANFS_WRITE_STABLE), sizeof(data));
	assert_false(nfs_inode_dirty(inode));
	assert_int_equal(write_some(file, RDMANFS_WRITE_BUFFERED),
			 sizeof(data));
	assert_true(nfs_inode_dirty(inode));
	assert_int_equal(nfs_inode_sync(inode, NULL, NULL), 0);
	assert_false(nfs_inode_dirty(inode));
	assert_int_equal(filer.calls[NFSPROC3_COMMIT], 1);
	end(inode);
}

TEST(errors_outlive_opens_and_a_sync_of_the_inode_leaves_them)
{
	struct nfs_inode *inode = begin();
	struct rdmanfs_file *file = open_file();
	int latest;

	filer.quirk = filer_has_no_space;
	assert_int_equal(write_some(file, RDMANFS_WRITE_BUFFERED),
			 sizeof(data));
	assert_int_equal(nfs_inode_sync(inode, NULL, NULL), 0);
	assert_false(nfs_inode_dirty(inode));
	assert_int_equal(rdmanfs_close(file, NULL), -ENOSPC);
	assert_int_equal(nfs_inode_errors(inode, &latest), 1);
	assert_int_equal(latest, -ENOSPC);

	file = open_file();
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	nfs_inode_count_error(inode, -EIO);
	assert_int_equal(nfs_inode_errors(inode, NULL), 2);
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), -EIO);
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	end(inode);
}

/* Returns NULL if all went well. */
static void *pin_open_and_sync(void *failure)
{
	int rc = 0;

	for (int round = 0; round < 200 && !rc; round++) {
		struct nfs_inode *inode = nfs_inode_pin(filer.fs, &filer.fh);
		struct rdmanfs_file *file;
		unsigned int sum = 0;

		rc = rdmanfs_open(filer.fs, &filer.fh, O_RDWR, &file, NULL, NULL) ?:
			     rdmanfs_close(file, NULL) ?:
			     nfs_inode_sync(inode, NULL, NULL);
		if (round % 7 == 0)
			nfs_inode_unhash(inode);
		nfs_inode_unpin(inode);
		nfs_inode_for_each_pinned(filer.fs, add_number, &sum);
	}
	return rc ? failure : NULL;
}

TEST(threads_race_for_the_first_and_the_last_of_each_count)
{
	pthread_t threads[THREADS];
	void *failed;

	nfs_inode_unpin(begin());
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, pin_open_and_sync, &filer);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &failed);
		assert_null(failed);
	}
	end(nfs_inode_pin(filer.fs, &filer.fh));
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(pins_and_opens_share_an_inode_until_the_last_goes),
		WORLD_TEST(
			a_reused_handle_gets_a_new_inode_and_the_old_one_keeps_its_writes),
		WORLD_TEST(an_inode_is_dirty_until_its_writes_are_stable),
		WORLD_TEST(
			errors_outlive_opens_and_a_sync_of_the_inode_leaves_them),
		WORLD_TEST(
			threads_race_for_the_first_and_the_last_of_each_count),
	};

	return RUN_TESTS(tests, argc, argv);
}
