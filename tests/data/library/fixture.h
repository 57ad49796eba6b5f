/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * librdmanfs against a real server. Each test has TEST_TARGET attached, and the
 * same folder, emptied, on the server's own file system as working directory.
 */
#ifndef TESTS_DATA_LIBRARY_FIXTURE_H
#define TESTS_DATA_LIBRARY_FIXTURE_H

#include <errno.h>
#include <fcntl.h>
#include <rdmanfs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define MIB ((size_t)1 << 20)
#define RESULT(name) struct rdmanfs_result name = { .size = sizeof(name) }
#define assert_ok(call) assert_int_equal(call, 0)

extern struct rdmanfs *fs;
extern const struct rdmanfs_fh *root;

int set_up(void **state);
int tear_down(void **state);

/* Attaches TEST_TARGET with a suffix, and TEST_OPTIONS with more. */
int attach(const char *suffix, const char *more, unsigned int flags,
	   struct rdmanfs **attached);

struct rdmanfs_info fs_info(void);
struct rpcrdma_connection_info connection(void);
uint64_t calls_of(const char *name);
/* Probes and lease renewals come whenever they are due. */
uint64_t calls_but_upkeep(void);

/* Bytes that depend on the seed and their place; free() them. */
char *pattern(unsigned int seed, size_t size);
struct rdmanfs_fh handle_of(const char *path);
struct rdmanfs_file *create_file(const char *name);
struct rdmanfs_file *open_file(const char *name, int flags);

/* On the server's own file system */
void put_file(const char *name, const void *data, size_t size);
void assert_file(const char *name, const void *data, size_t size);
struct stat stat_of(const char *name);

#define LIBRARY_TESTS(X)                                                       \
	X(every_size_is_written_exactly)                                       \
	X(every_size_is_read_exactly)                                          \
	X(large_transfers_are_exact)                                           \
	X(blocking_threads_share_the_connections)                              \
	X(only_what_needs_a_chunk_offers_one)                                  \
	X(a_listing_comes_by_reply_chunk)                                      \
	X(a_small_file_costs_one_write)                                        \
	X(small_writes_are_gathered)                                           \
	X(buffered_writes_are_seen_at_once)                                    \
	X(a_sync_reports_no_older_attributes_than_a_write_did)                 \
	X(unstable_buffers_come_back_with_a_sync)                              \
	X(buffered_writes_stay_within_their_bound)                             \
	X(detach_commits_open_files)                                           \
	X(lost_writes_are_written_again)                                       \
	X(a_large_directory_lists_each_name_once)                              \
	X(objects_are_made_moved_and_removed)                                  \
	X(creating_over_an_empty_file_touches_it)                              \
	X(attributes_are_set_and_read)                                         \
	X(failures_have_their_errno)                                           \
	X(calls_carry_their_credentials)                                       \
	X(acls_beyond_the_mode_are_found)                                      \
	X(a_long_acl_keeps_the_connection)                                     \
	X(a_server_that_hides_acls_cannot_tell)                                \
	X(the_server_copies_a_large_file)                                      \
	X(a_hole_is_punched_in_buffered_data)                                  \
	X(the_longest_attribute_goes_both_ways)                                \
	X(paths_resolve_through_links)                                         \
	X(attaching_above_finds_the_parent)                                    \
	X(a_failed_attach_names_the_cause)                                     \
	X(the_version_is_the_one_expected)                                     \
	X(rpcgen_stubs_run_unchanged)

#define DECLARE_TEST(name) void name(void **state);
LIBRARY_TESTS(DECLARE_TEST)
#define CASE(name) void name(void **state __attribute__((unused)))

#endif
