/* SPDX-License-Identifier: BSD-3-Clause */
/* Each case runs as root, in an empty folder of its own on the mount. */
#ifndef TESTS_DATA_POSIX_POSIX_H
#define TESTS_DATA_POSIX_POSIX_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define ALICE 1001
#define BOB 1002

#define CASE(name)                                                             \
	cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

#define assert_ok(call) assert_int_equal(outcome(call), 0)
#define assert_errno(call, error) assert_int_equal(outcome(call), error)

/* The same folder on the server's own file system: another client, in effect.
 */
extern int server;
/* The mount has that option, and so gives up what the manual says. */
extern bool writeback;

int enter_folder(void **state);
int leave_folder(void **state);

/* errno if the result is negative, else 0. */
int outcome(long result);
/* Effective ids only; "group" is one supplementary group, or 0. */
void become(uid_t user, gid_t group);

/* "dir" is AT_FDCWD or "server". Contents are text, and short. */
int open_ok(const char *path, int flags);
void put(int dir, const char *path, int flags, const char *text);
void make_file(const char *path, const char *text);
const char *contents(int dir, const char *path);
const char *contents_of(int fd);
struct stat stat_at(int dir, const char *path);
/* Names that begin with the prefix, "." and ".." aside. */
int count_names(int dir, const char *prefix);
/* Until the server's clock has moved, so that a change shows in the times. */
void let_time_pass(void);

enum route {
	BY_READ,
	BY_DIRECT_READ,
	BY_MAPPING,
	BY_SENDFILE,
	BY_COPY,
	BY_APPEND,
	NR_ROUTES
};

/* The file is open with O_RDWR and O_APPEND; "last" is its last byte. */
void assert_ends_at(int fd, enum route route, off_t size, char last);
/* On the server: gives "file" that size, and a last byte of 'z'. */
void resize_elsewhere(off_t size);

int run_name_cases(void);
int run_data_cases(void);
int run_right_cases(void);
int run_lock_cases(void);
int run_sharing_cases(void);
int run_error_cases(void);
int run_writeback_cases(void);

#endif
