/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_HISTORY_H
#define TESTS_DATA_CONCURRENT_HISTORY_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_NAME 64
/* The subject of events that concern every file, such as faults. */
#define EVERY_FILE "*"

enum promise {
	CALLS_SUCCEED,
	SUCCESS_MEANS_STABLE,
	ERROR_IS_NOT_USED_UP,
	READS_OWN_WRITES,
	OPEN_SEES_CLOSED,
	CLOSE_COMES_FIRST,
	NAMES_ASK_THE_SERVER,
	LOCKS_EXCLUDE,
	NOTHING_HANGS,
	MOUNT_OUTLIVES_DAEMON,
	PROMISES,
};

struct event;

void history_init(void);
/* Forgets the events, but not the violations. */
void history_clear(void);

struct event *history_begin(const char *name, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Takes a system call's result, and returns it with -errno for -1. */
long history_end(struct event *event, long result);
/* The same, but an error is a violation. */
long history_end_ok(struct event *event, long result);

/* Record a system call on the file "name", and describe it as printf would. */
#define CALL(name, call, ...)                                                  \
	({                                                                     \
		struct event *event_ = history_begin(name, __VA_ARGS__);       \
		history_end(event_, call);                                     \
	})
#define MUST(name, call, ...)                                                  \
	({                                                                     \
		struct event *event_ = history_begin(name, __VA_ARGS__);       \
		history_end_ok(event_, call);                                  \
	})
#define NOTE(name, ...) history_end(history_begin(name, __VA_ARGS__), 0)

/* How long the worker's latest call has been waiting, or 0. */
int64_t history_waiting_us(int worker);
/* When this process's latest call began. */
int64_t history_began_us(void);
/* The file of the worker's latest call. */
const char *history_latest_name(int worker);

/* Reports with the history of the file "name", and exits with status 1. */
_Noreturn void violation(enum promise promise, const char *name,
			 const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Prints how often each promise was broken, and returns the sum. */
unsigned int violations_summary(void);

#endif
