// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/item.h"

#include <stdio.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/rdmanfs/cp/stop.h"

#define ELLIPSIS "..."

/* A path that is built from its end. */
struct trail {
	char *buffer, *start;
	bool is_cut;
};

static struct trail trail_in(char buffer[PATH_MAX])
{
	buffer[PATH_MAX - 1] = '\0';
	return (struct trail){ .buffer = buffer,
			       .start = buffer + PATH_MAX - 1 };
}

static void prepend(struct trail *trail, const char *text, size_t length)
{
	size_t room = (size_t)(trail->start - trail->buffer);

	if (length > room) {
		trail->is_cut = true;
		text += length - room;
		length = room;
	}
	trail->start -= length;
	memcpy(trail->start, text, length);
}

static void prepend_name(struct trail *trail, const char *name)
{
	size_t length = strlen(name);

	if (*trail->start && length && name[length - 1] != '/')
		prepend(trail, "/", 1);
	prepend(trail, name, length);
}

/* Returns the folder that has no parent. */
static const struct folder *prepend_folders(struct trail *trail,
					    const struct folder *folder)
{
	for (; folder->parent; folder = folder->parent)
		if (strcmp(folder->item->new_name, ".") != 0)
			prepend_name(trail, folder->item->new_name);
	return folder;
}

const char *folder_path(const struct folder *folder, const char *name,
			char buffer[PATH_MAX])
{
	struct trail trail = trail_in(buffer);

	prepend_name(&trail, name);
	prepend_folders(&trail, folder);
	return trail.is_cut ? NULL : trail.start;
}

/* Returns the item's operand. */
static const struct item *prepend_sources(struct trail *trail,
					  const struct item *item)
{
	for (; !item->operand; item = item->folder->item)
		prepend_name(trail, item->name);
	return item;
}

const char *item_source_path(const struct item *item, char buffer[PATH_MAX])
{
	struct trail trail = trail_in(buffer);

	prepend_name(&trail, prepend_sources(&trail, item)->name);
	return trail.is_cut ? NULL : trail.start;
}

const char *item_path(const struct item *item, enum side side,
		      char buffer[PATH_MAX])
{
	struct trail trail = trail_in(buffer);

	if (item->named_as)
		item = item->named_as;
	if (side == SOURCE) {
		prepend_name(&trail, prepend_sources(&trail, item)->operand);
	} else {
		prepend_name(&trail, item->new_name);
		prepend_name(&trail,
			     prepend_folders(&trail, item->folder)->prefix);
	}
	if (trail.is_cut)
		memcpy(trail.start, ELLIPSIS, sizeof(ELLIPSIS) - 1);
	return trail.start;
}

void item_refuse(const struct item *item, enum side side, const char *format,
		 ...)
{
	char path[PATH_MAX], text[2 * PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	item->copy->failed = true;
	flockfile(stderr);
	message(LOG_ERR, "%s: %s", item_path(item, side, path), text);
	funlockfile(stderr);
}

void item_fail(const struct item *item, enum side side, int error)
{
	if (error == -EINTR && stop_check())
		return;
	item_refuse(item, side, "%s", strerror(-error));
}

void item_moved(struct item *item, uint64_t bytes)
{
	item->metered += bytes;
	meter_moved(&item->copy->meter, bytes, item->operand ?: item->name);
}

void item_passed(struct item *item, uint64_t bytes)
{
	item->metered += bytes;
	meter_passed(&item->copy->meter, bytes, item->operand ?: item->name);
}
