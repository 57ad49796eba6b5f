// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/inherited.h"

#include <errno.h>

#include "rpc/thread_state.h"

int refuse_inherited(void)
{
	return cause_set(
		&last_error, -ECHILD,
		"the handle was opened before fork(): open another in this process");
}
