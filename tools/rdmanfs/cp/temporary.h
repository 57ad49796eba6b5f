/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The name that a copy has until it is whole, and those that an earlier run
 * left:
 *
 *   .rdmanfs-KEY-SERIAL-SOURCE-OFFSET
 *
 * KEY is a hash of the final name. SERIAL is random, so that two runs never
 * share a file. Its first OFFSET bytes are stable, and came from a file whose
 * identity was SOURCE. Functions return 0 or a negative errno.
 */
#ifndef TOOLS_RDMANFS_CP_TEMPORARY_H
#define TOOLS_RDMANFS_CP_TEMPORARY_H

#include <stdatomic.h>

#include "tools/rdmanfs/cp/place.h"

struct temporary {
	uint64_t key, serial, source, offset;
	char name[80];
};

void temporary_init(struct temporary *temporary, const char *final_name);
bool is_temporary_name(const char *name);
/* Renames it to say so. */
int temporary_note_offset(struct temporary *temporary,
			  const struct place *place, uint64_t source,
			  uint64_t offset);

struct leftover {
	struct temporary temporary;
	atomic_bool taken;
};

struct leftovers {
	struct leftover *all; /* by key */
	size_t count, room;
};

/* For a list that is zeroed. */
int leftovers_find(struct leftovers *leftovers, const struct place *place);
/*
 * Removes those of a final name. If one has a part of that source, which may be
 * NULL, it takes that over instead, as "temporary", and returns true.
 */
bool leftovers_take(struct leftovers *leftovers, const struct place *place,
		    const char *final_name, const struct stat *source,
		    struct temporary *temporary);
/* The source has a file of this name, so if it is in the list it is no
 * leftover. */
void leftovers_spare(struct leftovers *leftovers, const char *name);
void leftovers_remove_rest(struct leftovers *leftovers,
			   const struct place *place);

#endif
