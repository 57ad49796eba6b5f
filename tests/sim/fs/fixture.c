// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/fs/fixture.h"

#include "rpc/fs/access-cache.h"
#include "rpc/fs/names.h"
#include "rpc/fs/setup.h"
#include "rpc/nfs/v4/delegation.h"
#include "tests/sim/nfs4/model.h"
#include "tests/sim/server/export.h"

#define NS_PER_SEC UINT64_C(1000000000)
#define MAX_CLIENTS 2
#define MAX_KEPT 16

struct user alice, bob;
struct heard heard;

static struct fs_cache *caches[MAX_CLIENTS];
static struct fs_inode *kept[MAX_KEPT];
static unsigned int nr_caches, nr_kept, held_before;
static _Atomic uint64_t now, tick;

/* Relaxed, or the clock would order threads and hide their races from TSan. */
static uint64_t read_clock(void)
{
	return atomic_fetch_add_explicit(
		&now, atomic_load_explicit(&tick, memory_order_relaxed),
		memory_order_relaxed);
}

void pass_seconds(unsigned int seconds)
{
	atomic_fetch_add_explicit(&now, seconds * NS_PER_SEC,
				  memory_order_relaxed);
}

void make_clock_coarse(void)
{
	tick = 0;
}

static void hear(atomic_uint *count)
{
	atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

static void contents_outdated(struct fs_inode *inode)
{
	(void)inode;
	hear(&heard.contents_outdated);
}

static void rights_changed(struct fs_inode *inode)
{
	(void)inode;
	hear(&heard.rights_changed);
}

static void writes_lost(struct fs_inode *inode, int error)
{
	(void)inode;
	(void)error;
	hear(&heard.writes_lost);
}

static void names_evicted(struct fs_cache *cache, struct cds_list_head *names)
{
	const struct fs_name *name;

	(void)cache;
	cds_list_for_each_entry(name, names, lru)
		if (name->stub && fs_stub_is_used(name->stub))
			hear(&heard.used_names_evicted);
	hear(&heard.names_evicted);
}

static bool has_data(const struct fs_stub *stub)
{
	(void)stub;
	return heard.all_have_data;
}

static struct user add_client(struct rdmanfs *fs)
{
	static const struct fs_observer observer = {
		.contents_outdated = contents_outdated,
		.rights_changed = rights_changed,
		.writes_lost = writes_lost,
		.has_data = has_data,
		.names_evicted = names_evicted,
	};
	const struct fs_user user = { .observer = &observer,
				      .clock = read_clock };
	struct fs_cache *cache;

	assert_in_range(nr_caches, 0, MAX_CLIENTS - 1);
	assert_ok(fs_cache_create(fs, &user, &cache));
	caches[nr_caches++] = cache;
	if (!world.client) {
		world.client = rdmanfs_client(fs);
		alice = (struct user){ cache, { .uid = ALICE, .gid = ALICE } };
		bob = (struct user){ cache, { .uid = BOB, .gid = BOB } };
	}
	take_calls();
	return (struct user){ cache, alice.cred };
}

/* Clients share a context, so that waiting for one serves them all. */
struct user attach(const char *options)
{
	struct rdmanfs *fs;

	if (!world.client)
		world_start();
	if (sim_export_attach_in(
		    world.client ? rpcrdma_context_of(world.client) : NULL,
		    options, &fs))
		fail_msg("%s", rdmanfs_last_error());
	return add_client(fs);
}

struct user attach_model(const char *list)
{
	struct rdmanfs_options *options;
	struct rdmanfs_target *target;
	struct rdmanfs *fs;

	model_start();
	assert_ok(rdmanfs_target_parse(SERVER_A ":/dir", &target));
	assert_ok(rdmanfs_options_create(RDMANFS_OPTIONS_MOUNT, &options));
	assert_ok(rdmanfs_options_parse(options, list));
	assert_ok(rdmanfs_attach(target, options, 0, &fs));
	rdmanfs_options_destroy(options);
	rdmanfs_target_destroy(target);
	return add_client(fs);
}

/* They pin their inodes. */
static void give_up_delegations(struct rdmanfs *fs)
{
	struct nfs4_client *client = fs->state;

	if (!fs->delegations.granted)
		return;
	pthread_mutex_lock(&client->lock);
	nfs4_delegations_give_up_all(client);
	pthread_mutex_unlock(&client->lock);
}

static void detach(struct fs_cache *cache)
{
	fs_cache_close_all(cache);
	AWAIT(!cache->nr_ops);
	fs_listings_clear(cache);
	fs_names_clear(cache);
	give_up_delegations(cache->fs);
	AWAIT(cache->nr_inodes == 1); /* the root */
	assert_int_equal(cache->nr_writes + cache->nr_silly_names +
				 cache->nr_names + cache->listing_bytes +
				 cache->listed_room,
			 0);
	/* All that was counted has been taken off again, but for the root. */
	fs_access_clear(cache->root);
	assert_int_equal(cache->bytes,
			 fs_stub_bytes(cache->root->stub) +
				 fs_heap_size(sizeof(struct fs_inode)));
	assert_int_equal(cache->nameless_bytes,
			 fs_stub_bytes(cache->root->stub));
	assert_ok(fs_cache_detach(cache));
}

void detach_all(void)
{
	while (nr_kept)
		fs_inode_put(kept[--nr_kept]);
	while (nr_caches)
		detach(caches[--nr_caches]);
	world.client = NULL;
}

int set_up(void **state)
{
	world_setup(state);
	world_begin(&sim_mlx5);
	world.server.handle = server_handle;
	server_reset();
	tree_create();
	memset(&heard, 0, sizeof(heard));
	now = NS_PER_SEC;
	tick = 1;
	return 0;
}

int tear_down(void **state)
{
	sim_server_resume();
	requests_end_all();
	detach_all();
	world_end();
	tree_destroy();
	return world_teardown(state);
}

/* Each file and each silly name has an operation ready for its end. */
static bool is_idle(struct fs_cache *cache)
{
	size_t expected = 0;
	struct fs_file *file;

	cds_list_for_each_entry(file, &cache->files, in_cache) {
		fs_hold(file->inode);
		expected += 1 + (file->inode->silly &&
				 fs_file_for(file->inode, 0) == file);
		fs_unhold(file->inode);
	}
	return cache->nr_ops == expected;
}

void await_closes(void)
{
	for (unsigned int i = 0; i < nr_caches; i++)
		AWAIT(is_idle(caches[i]));
}

void hold_next(enum nfsproc3 procedure)
{
	held_before = sim_server_waiting();
	server.hold[procedure] = true;
}

struct request *await_held(struct request *request)
{
	AWAIT(sim_server_waiting() > held_before);
	return request;
}

void assert_waits(const struct request *request)
{
	while (rpcrdma_progress(world.client, 5) > 0)
		continue;
	assert_false(request->ended);
}

struct calls take_calls(void)
{
	union {
		unsigned int counts[NFS3_PROCEDURES];
		struct calls calls;
	} taken;

	for (int i = 0; i < NFS3_PROCEDURES; i++)
		taken.counts[i] = atomic_exchange(&server.calls[i], 0);
	return taken.calls;
}

void check_calls(struct calls expected, const char *file, int line)
{
	unsigned int counts[NFS3_PROCEDURES];
	bool same = true;

	memcpy(counts, &expected, sizeof(counts));
	for (int i = 0; i < NFS3_PROCEDURES; i++) {
		unsigned int count = atomic_exchange(&server.calls[i], 0);

		if (count != counts[i])
			print_error("%u %s, and not %u\n", count,
				    rdmanfs_stat_name(alice.cache->fs, i),
				    counts[i]);
		same &= count == counts[i];
	}
	if (!same)
		_fail(file, line);
}

void check_text(struct fs_file *file, const char *text, const char *source,
		int line)
{
	char found[TREE_FILE_BYTES + 1];

	_assert_int_equal(file_read(file, found), 0, source, line);
	_assert_string_equal(found, text, source, line);
}

struct fs_inode *inode_at(const struct user *user, const char *path)
{
	assert_in_range(nr_kept, 0, MAX_KEPT - 1);
	assert_ok(user_find(user, path, &kept[nr_kept]));
	return kept[nr_kept++];
}

struct fs_file *open_file(const struct user *user, const char *path, int flags)
{
	struct fs_file *file;

	assert_ok(user_open(user, path, flags, &file));
	return file;
}

struct stat stat_of(const struct user *user, struct fs_inode *inode)
{
	struct stat st;

	assert_ok(end_stat(start_getattr(user, inode), &st));
	return st;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return run_attr_tests() + run_name_tests() + run_access_tests() +
	       run_listing_tests() + run_open_tests() + run_error_tests() +
	       run_silly_tests() + run_stale_tests() + run_abandon_tests() +
	       run_lock_tests() + run_delegation_tests() + run_bound_tests() +
	       run_thread_tests() + run_xattr_tests();
}
