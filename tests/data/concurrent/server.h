/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_SERVER_H
#define TESTS_DATA_CONCURRENT_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define SERVER_BLOCK 4096UL

/* The round's folder on the server's own file system, past every cache. */

void server_begin_round(void);
/* Only before the workers start. */
void server_mkdir(const char *name);
void server_put(const char *name, const char *data, size_t length);
/* Makes all that was put outlive a crash. */
void server_sync(void);
void server_end_round(void);

/* While the file system is away, looks at it wait. */
void server_set_away(bool away);

/* These return -errno on failure. */
long server_read(const char *name, char *data, size_t length, size_t offset);
long server_file_type(const char *name);
/* Not in a round in which the file system goes away. */
long server_attribute(const char *name, const char *key, char *value,
		      size_t room);

/*
 * A client may know a change only by the file's time, which can be coarse.
 * A change after this call gets a later time than any before it.
 */
void server_await_tick(void);

#endif
