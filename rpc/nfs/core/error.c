// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/error.h"

#include <rdmanfs.h>
#include <stdarg.h>
#include <stdio.h>

#define MESSAGE_SIZE 1024

static __thread char last_error[MESSAGE_SIZE];

int nfs_fail(int error, const char *format, ...)
{
	char raw[MESSAGE_SIZE];
	size_t used = 0;
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);

	/* It stays one line, whatever a name in it holds. */
	for (const char *c = raw; *c && used + sizeof("\\xNN") <= MESSAGE_SIZE;
	     c++) {
		if ((unsigned char)*c < ' ' || *c == '\177')
			used += (size_t)snprintf(last_error + used,
						 MESSAGE_SIZE - used, "\\x%02x",
						 *c);
		else
			last_error[used++] = *c;
	}
	last_error[used] = '\0';
	return error;
}

const char *rdmanfs_last_error(void)
{
	return last_error;
}
