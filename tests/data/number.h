/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_NUMBER_H
#define TESTS_DATA_NUMBER_H

#include <err.h>
#include <stdlib.h>

/* Of a command line; anything else ends the program. */
static inline unsigned long number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

#endif
