// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/tally.h"

#include <err.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tests/data/concurrent/run.h"

#define MAX_NAMES 128

static const char *names[MAX_NAMES];
static size_t expected;
static atomic_ulong *counts;

static size_t find(const char *name)
{
	size_t i = 0;

	while (i < expected && names[i] != name)
		i++;
	return i;
}

void tally_expect(const char *name)
{
	if (!counts)
		counts = shared_renew(NULL, MAX_NAMES * sizeof(*counts));
	if (find(name) < expected)
		return;
	if (expected == MAX_NAMES)
		errx(2, "too many things to count");
	names[expected++] = name;
}

void tally(const char *name)
{
	size_t i = find(name);

	if (i < expected)
		counts[i]++;
}

unsigned long tally_count(const char *name)
{
	size_t i = find(name);

	return i < expected ? counts[i] : 0;
}

const char *tally_missing(void)
{
	for (size_t i = 0; i < expected; i++) {
		if (!counts[i])
			return names[i];
	}
	return NULL;
}

void tally_print(void)
{
	for (size_t i = 0; i < expected; i++)
		fprintf(stderr, "%s %lu%s", names[i], (unsigned long)counts[i],
			i + 1 < expected ? ", " : "\n");
}
