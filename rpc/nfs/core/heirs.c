// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/heirs.h"

#include <stdlib.h>

int nfs_heirs_add(struct nfs_heirs *heirs, ledger_ref record, void *object)
{
	if (heirs->count == heirs->room) {
		size_t room = 2 * heirs->room + 16;
		struct nfs_heir *each =
			reallocarray(heirs->each, room, sizeof(*each));

		if (!each)
			return -ENOMEM;
		heirs->each = each;
		heirs->room = room;
	}
	heirs->each[heirs->count++] = (struct nfs_heir){ record, object };
	return 0;
}

static int compare(const void *key, const void *element)
{
	ledger_ref wanted = *(const ledger_ref *)key;
	ledger_ref record = ((const struct nfs_heir *)element)->record;

	return (wanted > record) - (wanted < record);
}

void *nfs_heir_of(const struct nfs_heirs *heirs, ledger_ref record)
{
	const struct nfs_heir *heir =
		heirs->count ? bsearch(&record, heirs->each, heirs->count,
				       sizeof(*heir), compare) :
			       NULL;

	return heir ? heir->object : NULL;
}

void nfs_heirs_clear(struct nfs_heirs *heirs)
{
	free(heirs->each);
	*heirs = (struct nfs_heirs){ 0 };
}
