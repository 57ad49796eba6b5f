// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/record.h"

#include <fcntl.h>
#include <stdlib.h>

#include "rpc/nfs/core/inode.h"

#define RANGES_AT offsetof(struct ledger_nfs4_lock_owner, ranges)

_Static_assert(RANGES_AT == offsetof(struct ledger_nlm_owner, ranges),
	       "every kind of owner has its ranges at one place");

void lock_record_range(struct ledger_range *to, const struct lock_range *from)
{
	to->first = from->first;
	to->last = from->last;
	to->file = from->file->record;
	ledger_fence();
	if (from->type == F_UNLCK)
		to->type = LEDGER_LOCK_UNLOCK;
	else
		to->type = from->type == F_RDLCK ? LEDGER_LOCK_READ :
						   LEDGER_LOCK_WRITE;
}

static void replace(struct ledger *ledger, ledger_ref *place,
		    const struct ledger_ranges *record)
{
	void *old = ledger_at(ledger, *place, LEDGER_RANGES, sizeof(*record));

	*place = ledger_ref_of(ledger, record);
	ledger_remove(ledger, old);
}

int lock_record_ranges(struct ledger *ledger, const void *owner,
		       ledger_ref *place, struct cds_list_head *ranges)
{
	struct ledger_ranges *record;
	struct lock_range *range;
	size_t count = 0;

	cds_list_for_each_entry(range, ranges, link)
		count++;
	record = ledger_add(ledger,
			    sizeof(*record) + count * sizeof(record->each[0]));
	if (!record)
		return -ENOMEM;
	record->lock_owner = ledger_ref_of(ledger, owner);
	cds_list_for_each_entry(range, ranges, link)
		lock_record_range(&record->each[record->count++], range);
	ledger_publish(record, LEDGER_RANGES);
	replace(ledger, place, record);
	return 0;
}

void lock_record_no_ranges(struct ledger *ledger, ledger_ref *place)
{
	replace(ledger, place, NULL);
}

void lock_drop_unused_ranges(struct ledger *ledger, uint8_t owner_kind)
{
	struct ledger_ranges *record;

	ledger_for_each(record, ledger, LEDGER_RANGES) {
		const char *owner =
			ledger_at(ledger, record->lock_owner, owner_kind,
				  RANGES_AT + sizeof(ledger_ref));
		ledger_ref used = 0;

		if (owner)
			memcpy(&used, owner + RANGES_AT, sizeof(used));
		if (used != ledger_ref_of(ledger, record))
			ledger_remove(ledger, record);
	}
}

struct lock_range lock_adopt_range(const struct lock_adoption *adoption,
				   const struct rdmanfs_fh *fh,
				   const struct ledger_range *record)
{
	static const int types[] = { F_UNLCK, F_RDLCK, F_WRLCK, F_UNLCK };
	const struct rdmanfs_file *file =
		nfs_heir_of(adoption->files, record->file);

	if (!file || !record->type || record->type > LEDGER_LOCK_UNLOCK ||
	    nfs_handle_compare(file->fh, fh))
		return (struct lock_range){ 0 };
	return (struct lock_range){ .first = record->first,
				    .last = record->last,
				    .type = types[record->type],
				    .file = file };
}

int lock_adopt_owner(const struct lock_adoption *adoption,
		     const struct rdmanfs_file *file, uint64_t owner)
{
	((struct rdmanfs_file *)file)->has_locked = true;
	return adoption->locked(adoption->context, file->record, owner);
}

int lock_adopt_ranges(const struct lock_adoption *adoption, ledger_ref record,
		      const struct rdmanfs_fh *fh, uint64_t owner,
		      struct cds_list_head *ranges)
{
	const struct ledger *ledger = adoption->ledger;
	const struct ledger_ranges *recorded =
		ledger_at(ledger, record, LEDGER_RANGES, sizeof(*recorded));
	int rc = 0;

	if (!recorded)
		return 0;
	if (recorded->count >
	    (ledger_size_of(ledger, recorded) - sizeof(*recorded)) /
		    sizeof(recorded->each[0]))
		return -EBADMSG;
	for (size_t i = 0; i < recorded->count && !rc; i++) {
		struct lock_range found =
			lock_adopt_range(adoption, fh, &recorded->each[i]);
		struct lock_range *range;

		if (!found.file)
			continue;
		range = malloc(sizeof(*range));
		if (!range)
			return -ENOMEM;
		*range = found;
		cds_list_add_tail(&range->link, ranges);
		rc = lock_adopt_owner(adoption, range->file, owner);
	}
	return rc;
}
