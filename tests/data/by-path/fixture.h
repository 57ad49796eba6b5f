/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's fixture, with TEST_TARGET connected through the path API. */
#ifndef TESTS_DATA_BY_PATH_FIXTURE_H
#define TESTS_DATA_BY_PATH_FIXTURE_H

#include <rdmanfs_fs.h>
#include <urcu/compiler.h>

#include "tests/data/library/fixture.h"

#define USER 1234

extern struct rdmanfs_fs *nfs;
/* Blocks, as USER. */
extern const struct rdmanfs_fs_call as_user;

/* Replaces the connection with one that has more options. */
void reconnect(const char *more);
struct rdmanfs_fs_file *must_open(const char *path, int flags);
/* A callback whose context is an int. */
void note_status(void *context, int status);

#define PATH_TESTS(X)                                                          \
	X(every_path_gets_the_kernels_answer)                                  \
	X(errors_name_the_part)                                                \
	X(links_stay_below_the_root)                                           \
	X(a_deep_path_needs_no_deep_stack)                                     \
	X(connecting_takes_cache_options_and_files)                            \
	X(whole_files_are_exact)                                               \
	X(a_small_file_takes_one_round_trip)                                   \
	X(whole_files_keep_the_caches_true)                                    \
	X(a_read_without_attributes_is_inline_and_true)                        \
	X(a_repeated_open_uses_the_caches)                                     \
	X(an_open_sees_what_others_did)                                        \
	X(vectors_are_exact)                                                   \
	X(device_memory_is_never_touched_and_needs_rdma)                       \
	X(attributes_reach_the_server)                                         \
	X(a_listing_is_whole)                                                  \
	X(a_listing_comes_in_parts)                                            \
	X(an_open_directory_is_a_root)                                         \
	X(a_replacement_takes_one_round_trip)                                  \
	X(nodes_are_made_and_given_attributes)                                 \
	X(space_is_reserved_freed_and_found)                                   \
	X(the_server_copies_a_range)                                           \
	X(extended_attributes_reach_the_server)                                \
	X(an_open_file_outlives_its_name)                                      \
	X(rights_are_each_callers_own)                                         \
	X(threads_share_a_connection)

PATH_TESTS(DECLARE_TEST)

#endif
