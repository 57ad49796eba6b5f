// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/temporary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/rdmanfs/cp/listing.h"
#include "tools/rdmanfs/cp/mark.h"

#define PREFIX ".rdmanfs"
#define NOBODY 65534

static void format(struct temporary *temporary)
{
	snprintf(temporary->name, sizeof(temporary->name),
		 PREFIX "-%016" PRIx64 "-%016" PRIx64 "-%" PRIx64 "-%" PRIx64,
		 temporary->key, temporary->serial, temporary->source,
		 temporary->offset);
}

static bool parse(struct temporary *temporary, const char *name)
{
	uint64_t *fields[] = { &temporary->key, &temporary->serial,
			       &temporary->source, &temporary->offset };
	char *next;

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return false;
	next = (char *)name + strlen(PREFIX);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (*next != '-')
			return false;
		*fields[i] = strtoull(next + 1, &next, 16);
	}
	format(temporary);
	return !strcmp(temporary->name, name);
}

bool is_temporary_name(const char *name)
{
	struct temporary parsed;

	return parse(&parsed, name);
}

void temporary_init(struct temporary *temporary, const char *final_name)
{
	*temporary = (struct temporary){ .key = hash_text(final_name) };
	arc4random_buf(&temporary->serial, sizeof(temporary->serial));
	format(temporary);
}

static int move(const struct place *place, const char *name,
		struct temporary *temporary, uint64_t source, uint64_t offset)
{
	struct temporary moved = *temporary;
	int rc;

	moved.source = source;
	moved.offset = offset;
	format(&moved);
	rc = place_rename(place, name, moved.name);
	if (!rc)
		*temporary = moved;
	return rc;
}

int temporary_note_offset(struct temporary *temporary,
			  const struct place *place, uint64_t source,
			  uint64_t offset)
{
	return move(place, temporary->name, temporary, source, offset);
}

static int note_leftover(void *context, const char *name, const struct stat *st)
{
	struct leftovers *leftovers = context;
	struct temporary found;

	(void)st;
	if (!parse(&found, name))
		return 0;
	if (leftovers->count == leftovers->room) {
		size_t room = 2 * leftovers->room + 16;
		struct leftover *all =
			reallocarray(leftovers->all, room, sizeof(*all));

		if (!all)
			return -ENOMEM;
		leftovers->all = all;
		leftovers->room = room;
	}
	leftovers->all[leftovers->count++] =
		(struct leftover){ .temporary = found };
	return 0;
}

static int compare_keys(const void *a, const void *b)
{
	uint64_t left = ((const struct leftover *)a)->temporary.key;
	uint64_t right = ((const struct leftover *)b)->temporary.key;

	return (left > right) - (left < right);
}

int leftovers_find(struct leftovers *leftovers, const struct place *place)
{
	int rc = listing_visit(place, RDMANFS_FS_UNCACHED, note_leftover,
			       leftovers);

	if (leftovers->count)
		qsort(leftovers->all, leftovers->count, sizeof(*leftovers->all),
		      compare_keys);
	return rc;
}

/* The index of the first whose key is not less. */
static size_t first_of(const struct leftovers *leftovers, uint64_t key)
{
	size_t low = 0, high = leftovers->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (leftovers->all[middle].temporary.key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define for_each_with_key(i, leftovers, wanted)                                \
	for (size_t i = first_of(leftovers, wanted);                           \
	     i < (leftovers)->count &&                                         \
	     (leftovers)->all[i].temporary.key == (wanted);                    \
	     i++)

/* Another user could have put it there. A server may have squashed root. */
static bool is_sound(const struct place *place, const struct temporary *left,
		     const struct stat *source)
{
	struct stat st;

	return source && left->offset && left->source == identity_of(source) &&
	       !place_stat(place, left->name, false, &st) &&
	       S_ISREG(st.st_mode) && st.st_nlink == 1 &&
	       (uint64_t)st.st_size >= left->offset &&
	       st.st_size <= source->st_size &&
	       (st.st_uid == geteuid() || (place->fs && st.st_uid == NOBODY));
}

bool leftovers_take(struct leftovers *leftovers, const struct place *place,
		    const char *final_name, const struct stat *source,
		    struct temporary *temporary)
{
	uint64_t key = hash_text(final_name);
	bool found = false;

	for_each_with_key(i, leftovers, key)
	{
		const struct temporary *left = &leftovers->all[i].temporary;

		if (atomic_exchange(&leftovers->all[i].taken, true))
			continue;
		if (!found && is_sound(place, left, source) &&
		    !move(place, left->name, temporary, left->source,
			  left->offset))
			found = true;
		else
			place_unlink(place, left->name);
	}
	return found;
}

void leftovers_spare(struct leftovers *leftovers, const char *name)
{
	struct temporary spared;

	if (!leftovers->count || !parse(&spared, name))
		return;
	for_each_with_key(
		i, leftovers,
		spared.key) if (!strcmp(leftovers->all[i].temporary.name, name))
		leftovers->all[i]
			.taken = true;
}

void leftovers_remove_rest(struct leftovers *leftovers,
			   const struct place *place)
{
	for (size_t i = 0; i < leftovers->count; i++)
		if (!leftovers->all[i].taken)
			place_unlink(place, leftovers->all[i].temporary.name);
}
