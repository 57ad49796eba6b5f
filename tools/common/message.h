/* SPDX-License-Identifier: BSD-3-Clause */
/* One-line messages. All of a line is made safe, so arguments need not be. */
#ifndef TOOLS_COMMON_MESSAGE_H
#define TOOLS_COMMON_MESSAGE_H

#include <stdarg.h>
#include <syslog.h>

/* Writes "PROGRAM: text" to standard error. The priority is syslog's. */
void message(int priority, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void vmessage(int priority, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

/* Reports an error and returns the status: "return fail(EXIT_USAGE, ...)". */
int fail(int status, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The text of this thread's latest error, or "". */
const char *message_last_failure(void);

/* Reports getopt_long()'s '?' or ':'. Its option string must begin with ':'. */
int fail_getopt(int status, int result, char *const *argv);

/* Sends all later messages to syslog instead. */
void message_use_syslog(void);

/* The status to exit with: a failure if standard output was not all written. */
int finish_output(int status);

#endif
