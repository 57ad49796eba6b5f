/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Clients of the tree's server, with rpc/fs on each and a clock that only the
 * test moves. Each test ends with a check that the caches leave nothing behind.
 */
#ifndef TESTS_SIM_FS_FIXTURE_H
#define TESTS_SIM_FS_FIXTURE_H

#include <unistd.h>

#include "tests/sim/fs/server.h"
#include "tests/sim/fs/user.h"
#include "tests/sim/world.h"

#define ALICE 1000
#define BOB 1001
#define STAFF 50

/* The first client's users; each one's group has the user's number. */
extern struct user alice, bob;

/* What the observers of all clients have heard. */
struct heard {
	atomic_uint contents_outdated;
	atomic_uint rights_changed;
	atomic_uint writes_lost;
	atomic_uint names_evicted;
	atomic_uint used_names_evicted;
	atomic_bool all_have_data; /* their answer, which the test sets */
};

extern struct heard heard;

int set_up(void **state);
int tear_down(void **state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* Starts the server, and attaches a client; returns Alice on that. */
struct user attach(const char *options);
/* The same, but for the model of an NFSv4 server. */
struct user attach_model(const char *list);
/* Closes whatever is open, and takes every client down. */
void detach_all(void);

void pass_seconds(unsigned int seconds);
/* From now on, only pass_seconds() makes one reading differ from the last. */
void make_clock_coarse(void);

/* Waits for what nobody waits for: closes, and removals of silly names. */
void await_closes(void);
/* Starts a request, and returns once the server is holding back its reply. */
#define HELD(procedure, start)                                                 \
	(hold_next(NFSPROC3_##procedure), await_held(start))
void hold_next(enum nfsproc3 procedure);
struct request *await_held(struct request *request);
/* Fails unless it is still waiting when there is nothing else to do. */
void assert_waits(const struct request *request);

struct calls {
	unsigned int null, getattr, setattr, lookup, access, readlink, read,
		write, create, mkdir, symlink, mknod, remove, rmdir, rename,
		link, readdir, readdirplus, fsstat, fsinfo, pathconf, commit;
};

/* Returns the calls that the server has had since it was last asked. */
struct calls take_calls(void);
void check_calls(struct calls expected, const char *file, int line);
#define assert_calls(...)                                                      \
	check_calls((struct calls){ __VA_ARGS__ }, __FILE__, __LINE__)
#define assert_no_calls() assert_calls(0)

void check_text(struct fs_file *file, const char *text, const char *source,
		int line);
#define assert_text(file, text) check_text(file, text, __FILE__, __LINE__)

/* These fail the test if the call fails. The fixture drops the reference. */
struct fs_inode *inode_at(const struct user *user, const char *path);
struct fs_file *open_file(const struct user *user, const char *path, int flags);
struct stat stat_of(const struct user *user, struct fs_inode *inode);

int run_attr_tests(void);
int run_name_tests(void);
int run_access_tests(void);
int run_listing_tests(void);
int run_open_tests(void);
int run_error_tests(void);
int run_silly_tests(void);
int run_stale_tests(void);
int run_abandon_tests(void);
int run_lock_tests(void);
int run_delegation_tests(void);
int run_bound_tests(void);
int run_thread_tests(void);
int run_xattr_tests(void);

#endif
