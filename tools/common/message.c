// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/message.h"

#include <errno.h>
#include <getopt.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/progress.h"
#include "tools/common/text.h"

static atomic_bool to_syslog;
static __thread char last_failure[TEXT_MAX];

void vmessage(int priority, const char *format, va_list args)
{
	char raw[TEXT_MAX + 1], line[TEXT_MAX];

	vsnprintf(raw, sizeof(raw), format, args);
	text_safe(raw, line, sizeof(line));
	if (priority == LOG_ERR)
		memcpy(last_failure, line, strlen(line) + 1);
	if (to_syslog) {
		syslog(priority, "%s", line);
		return;
	}
	progress_clear();
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

void message(int priority, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vmessage(priority, format, args);
	va_end(args);
}

int fail(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vmessage(LOG_ERR, format, args);
	va_end(args);
	return status;
}

const char *message_last_failure(void)
{
	return last_failure;
}

int fail_getopt(int status, int result, char *const *argv)
{
	const char *word = argv[optind - 1];

	if (result == ':')
		return fail(status, "%s needs a value", word);
	if (optopt && !strncmp(word, "--", 2) && strchr(word, '='))
		return fail(status, "%s: this flag takes no value", word);
	if (optopt)
		return fail(status, "unknown flag -%c; try --help", optopt);
	return fail(status, "unknown flag %s; try --help", word);
}

void message_use_syslog(void)
{
	openlog(program_invocation_short_name, LOG_PID, LOG_DAEMON);
	to_syslog = true;
}

int finish_output(int status)
{
	if (fflush(stdout))
		return fail(EXIT_FAILURE, "standard output: %s",
			    strerror(errno));
	if (ferror(stdout))
		return fail(EXIT_FAILURE, "standard output: write error");
	return status;
}
