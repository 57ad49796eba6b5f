// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs upgrade. Each mount's keeper does the work. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/common/keeper-call.h"
#include "tools/common/rendezvous.h"
#include "tools/common/text.h"
#include "tools/rdmanfs/command.h"

static int upgrade(const struct mount_entry *mount)
{
	struct json_object *answer;
	int rc = keeper_command(mount, "upgrade", NULL, &answer);

	if (!rc)
		printf("%s: now version %s, process %" PRIu64
		       ", after a pause of %.3f s\n",
		       TEXT_SAFE(mount->directory),
		       TEXT_SAFE(json_get_text(answer, "version")),
		       json_get_count(answer, "pid"),
		       json_get_real(answer, "pause_seconds"));
	fflush(stdout);
	json_object_put(answer);
	return rc ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int upgrade_all(const struct mount_table *table)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < table->count; i++) {
		const struct mount_entry *mount = &table->entries[i];

		if (!mount->repeated && rendezvous_admits_us(mount->owner))
			status = worse(status, upgrade(mount));
	}
	return status;
}

int command_upgrade(const struct invocation *invocation)
{
	struct mount_table table;
	int status;

	if (invocation->nr_operands) {
		const struct mount_entry *mount =
			mount_table_look_up(&table, invocation->operands[0]);

		status = mount ? upgrade(mount) : EXIT_FAILURE;
	} else {
		status = mount_table_read(&table) ? EXIT_FAILURE :
						    upgrade_all(&table);
	}
	mount_table_release(&table);
	return status;
}
