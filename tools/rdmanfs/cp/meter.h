/* SPDX-License-Identifier: BSD-3-Clause */
/* The one progress bar, for any thread. */
#ifndef TOOLS_RDMANFS_CP_METER_H
#define TOOLS_RDMANFS_CP_METER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "tools/rdmanfs/cp/place.h"

struct meter {
	bool shown;
	/* Counted before the copy begins. */
	uint64_t total_bytes, total_files;
	bool total_unknown;

	uint64_t start_ns;
	_Atomic uint64_t moved, passed, files;
};

/* Adds a source to the totals, with all that is in it if it is a directory. */
void meter_count(struct meter *meter, const struct place *place,
		 const char *name, const struct stat *st);

void meter_start(struct meter *meter);

/* "name" is shown when there is only one file. */
void meter_moved(struct meter *meter, uint64_t bytes, const char *name);
/* For holes, and for what was there already or has failed. */
void meter_passed(struct meter *meter, uint64_t bytes, const char *name);

#endif
