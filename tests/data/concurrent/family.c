// SPDX-License-Identifier: BSD-3-Clause
/* The list of families, and the draw of an operation from them. */
#include "tests/data/concurrent/family.h"

#include <err.h>
#include <regex.h>

#include "tests/data/concurrent/route.h"
#include "tests/data/concurrent/tally.h"

#define MAX_OPERATIONS 64
#define OVERDUE_WEIGHT 20

static const struct family *const families[] = {
	&busy_family,	 &log_family,	    &passed_family,
	&error_family,	 &close_family,	    &name_family,
	&listing_family, &delegated_family, &attribute_family,
};

static const struct operation *selected[MAX_OPERATIONS];
static size_t selected_count;

void families_select(const char *pattern, unsigned int conditions)
{
	const struct operation *operation;
	regex_t regex;

	if (regcomp(&regex, pattern ?: ".", REG_EXTENDED | REG_NOSUB))
		errx(2, "'%s' is not a regular expression", pattern);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		for (operation = families[i]->operations; operation->name;
		     operation++) {
			if (operation->needs & ~conditions ||
			    regexec(&regex, operation->name, 0, NULL, 0))
				continue;
			if (selected_count == MAX_OPERATIONS)
				errx(2, "too many operations");
			selected[selected_count++] = operation;
			tally_expect(operation->name);
		}
	}
	regfree(&regex);
	if (!selected_count)
		errx(2, "no operation matches");
	if (!pattern)
		routes_expect();
}

void families_prepare(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (families[i]->prepare)
			families[i]->prepare();
	}
}

void families_audit(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (families[i]->audit)
			families[i]->audit();
	}
}

void families_join(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (families[i]->join)
			families[i]->join();
	}
}

void perform_one_operation(void)
{
	const struct operation *drawn = NULL;
	unsigned int total = 0;

	for (size_t i = 0; i < selected_count; i++) {
		unsigned int weight = selected[i]->weight;

		if (selected[i]->needs & ~run.conditions)
			continue;
		/* Or a slow machine might never get to a rare operation. */
		if (!tally_count(selected[i]->name))
			weight += OVERDUE_WEIGHT;
		total += weight;
		if (draw(total) < weight)
			drawn = selected[i];
	}
	if (!drawn) {
		nap_ms(1);
		return;
	}
	run.operation = drawn->name;
	if (drawn->perform())
		tally(drawn->name);
}
