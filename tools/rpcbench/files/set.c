// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/files/set.h"

#include <errno.h>
#include <string.h>

#define DIGITS 8 /* of the numbers below FILE_SET_MAX */

/* Spreads the absent names evenly. */
static bool is_absent(const struct file_set *set, const struct engine_op *op)
{
	return op->kind == ENGINE_GETATTR &&
	       op->index * set->absent_percent % 100 + set->absent_percent >=
		       100;
}

/* By hand: snprintf() would cost a good part of a cached stat. */
void file_set_path(const struct file_set *set, const struct engine_op *op,
		   char path[FILE_SET_PATH_SIZE])
{
	char *digits = stpcpy(stpcpy(path, set->folder),
			      is_absent(set, op) ? "/absent" : "/file");
	uint64_t rest = op->index;

	digits[DIGITS] = '\0';
	for (int i = DIGITS; i--; rest /= 10)
		digits[i] = (char)('0' + rest % 10);
}

int file_set_judge(const struct file_set *set, const struct engine_op *op,
		   int status)
{
	bool absent = is_absent(set, op);

	if (status == -ENOENT && (absent || op->kind == ENGINE_REMOVE))
		return 0;
	return absent && !status ? -EEXIST : status;
}
