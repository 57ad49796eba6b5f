// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/loans.h"

#include <sys/param.h>

#include "tools/common/clock.h"

static struct loan_record *loan_at(const struct mount *mount, ledger_ref ref)
{
	return ledger_at(mount->ledger, ref, RECORD_LOAN,
			 sizeof(struct loan_record));
}

static struct loan_record *add_loan(struct fs_name *name)
{
	struct mount *mount = mount_of(name->dir);
	size_t size = strlen(name->text) + 1;
	struct loan_record *loan =
		ledger_add(mount->ledger, sizeof(*loan) + size);

	if (!loan)
		return NULL;
	loan->dir = ledger_ref_of(mount->ledger, node_of(name->dir->stub));
	memcpy(loan->text, name->text, size);
	ledger_publish(loan, RECORD_LOAN);
	name->upper_record = ledger_ref_of(mount->ledger, loan);
	mount->cache->bytes += ledger_size_of(mount->ledger, loan);
	return loan;
}

bool loan_note_locked(struct fs_name *name)
{
	const struct fs_cache *cache = name->dir->cache;
	struct loan_record *loan =
		loan_at(cache->upper, name->upper_record) ?: add_loan(name);
	uint64_t until = MAX(now_ns() + cache->settings.dirs.max_ns,
			     mount_of(name->dir)->inherited_until);

	if (loan)
		loan->until = MIN(howmany(until, NS_PER_SEC), UINT32_MAX);
	return loan;
}

struct loan_record *loan_take_locked(struct fs_name *name)
{
	struct mount *mount = mount_of(name->dir);
	struct loan_record *loan = loan_at(mount, name->upper_record);

	name->upper_record = 0;
	if (loan)
		mount->cache->bytes -= ledger_size_of(mount->ledger, loan);
	return loan;
}

void loan_end(struct mount *mount, struct loan_record *loan)
{
	ledger_remove(mount->ledger, loan);
}

static bool has_ended(const struct loan_record *loan, uint64_t now)
{
	return loan->until < now / NS_PER_SEC;
}

static struct loan_record *take_first(const struct mount *mount,
				      struct node_record *dir)
{
	struct loan_record *loan = loan_at(mount, dir->first_loan);

	if (loan)
		dir->first_loan = loan->next;
	return loan;
}

struct loan_record *loan_take_inherited_locked(const struct fs_inode *dir)
{
	struct node_record *node = node_of(dir->stub);
	struct loan_record *loan;

	if (!node)
		return NULL;
	while ((loan = take_first(mount_of(dir), node)) &&
	       has_ended(loan, now_ns()))
		loan_end(mount_of(dir), loan);
	return loan;
}

void loans_drop_inherited(struct mount *mount, struct node_record *dir)
{
	for (struct loan_record *loan; (loan = take_first(mount, dir));)
		loan_end(mount, loan);
}

void loans_inherit(struct mount *mount)
{
	struct ledger *ledger = mount->ledger;
	uint64_t now = now_ns();
	struct loan_record *loan;

	ledger_for_each(loan, ledger, RECORD_LOAN) {
		struct node_record *dir =
			ledger_at(ledger, loan->dir, RECORD_NODE,
				  offsetof(struct node_record, handle));

		if (!dir || has_ended(loan, now) ||
		    (dir->flags & NODE_TYPE) != S_IFDIR >> NODE_TYPE_SHIFT ||
		    !ledger_text_is_whole(ledger, loan, loan->text)) {
			loan_end(mount, loan);
			continue;
		}
		loan->next = dir->first_loan;
		dir->first_loan = ledger_ref_of(ledger, loan);
	}
}
