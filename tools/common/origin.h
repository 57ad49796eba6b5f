/* SPDX-License-Identifier: BSD-3-Clause */
/* Where, when and by which version a report is made. */
#ifndef TOOLS_COMMON_ORIGIN_H
#define TOOLS_COMMON_ORIGIN_H

#include <limits.h>

struct origin {
	char host[HOST_NAME_MAX + 1];
	char time[32]; /* RFC 3339, in UTC */
	const char *version;
};

struct origin origin_now(void);

#endif
