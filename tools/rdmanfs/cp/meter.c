// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/meter.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/common/clock.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"
#include "tools/rdmanfs/cp/listing.h"
#include "tools/rdmanfs/cp/lineage.h"

/* A file moves the bar as far as this many of its bytes do. */
#define FILE_WEIGHT 16384.0

struct census {
	struct meter *meter;
	struct place place;
	struct lineage lineage;
};

static void count(struct meter *meter, const struct place *place,
		  const char *name, const struct stat *st,
		  const struct lineage *above);

static int count_entry(void *context, const char *name, const struct stat *st)
{
	struct census *census = context;
	struct stat found;

	if (st && st->st_nlink)
		found = *st;
	else if (place_stat(&census->place, name, false, &found))
		return 0;
	count(census->meter, &census->place, name, &found, &census->lineage);
	progress_show(-1, "counting: %s in %" PRIu64 " files",
		      format_size((double)census->meter->total_bytes).text,
		      census->meter->total_files);
	return 0;
}

/* Errors are left for the copy to report. */
static void count(struct meter *meter, const struct place *place,
		  const char *name, const struct stat *st,
		  const struct lineage *above)
{
	struct census census = { .meter = meter };

	if (!S_ISDIR(st->st_mode)) {
		meter->total_files++;
		meter->total_bytes +=
			S_ISREG(st->st_mode) ? (uint64_t)st->st_size : 0;
		return;
	}
	if (lineage_extend(&census.lineage, above, st))
		return;
	if (!place_open(place, name, !above, &census.place))
		listing_visit(&census.place, RDMANFS_FS_UNCACHED, count_entry,
			      &census);
	place_close(&census.place);
}

void meter_count(struct meter *meter, const struct place *place,
		 const char *name, const struct stat *st)
{
	count(meter, place, name, st, NULL);
}

void meter_start(struct meter *meter)
{
	meter->start_ns = now_ns();
	progress_hasten();
}

static void draw(const struct meter *meter, const char *name)
{
	double moved = (double)meter->moved,
	       done = moved + (double)meter->passed;
	double seconds = (double)(now_ns() - meter->start_ns + 1) / NS_PER_SEC;
	double total = (double)meter->total_bytes +
		       FILE_WEIGHT * (double)meter->total_files;
	uint64_t files = meter->files;
	char tally[64];

	snprintf(tally, sizeof(tally), "%" PRIu64 " of %" PRIu64 " files",
		 files, meter->total_files);
	progress_show(meter->total_unknown || !meter->total_files ?
			      -1 :
			      (done + FILE_WEIGHT * (double)files) / total,
		      "%s  %s/s  %s", format_size(done).text,
		      format_size(moved / seconds).text,
		      meter->total_files > 1 ? tally : name);
}

/* The stream's lock also keeps it out of the middle of a message. */
static void add(struct meter *meter, _Atomic uint64_t *counter, uint64_t bytes,
		const char *name)
{
	if (!meter->shown)
		return;
	*counter += bytes;
	if (progress_due() && !ftrylockfile(stderr)) {
		draw(meter, name);
		funlockfile(stderr);
	}
}

void meter_moved(struct meter *meter, uint64_t bytes, const char *name)
{
	add(meter, &meter->moved, bytes, name);
}

void meter_passed(struct meter *meter, uint64_t bytes, const char *name)
{
	add(meter, &meter->passed, bytes, name);
}
