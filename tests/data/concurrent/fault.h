/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_FAULT_H
#define TESTS_DATA_CONCURRENT_FAULT_H

#include <stdbool.h>

/* What befalls the workers in one round. */
struct fault {
	const char *name;
	/* Returns whether the workers really met it. */
	bool (*strike)(void);
	unsigned int conditions; /* enum condition */
};

/* Takes a name, to which those of daemons' faults may be joined by '+'. */
struct fault parse_fault(const char *text);

#endif
