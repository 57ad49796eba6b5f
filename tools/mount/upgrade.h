/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Calls to the keeper (tools/common/keeper-call.h). For an upgrade or a remount
 * it starts an heir, and only once that has connected asks the daemon to yield.
 * Should the heir then fail, the program that served before is started again.
 */
#ifndef TOOLS_MOUNT_UPGRADE_H
#define TOOLS_MOUNT_UPGRADE_H

#include "tools/mount/kept.h"

void upgrade_take_call(struct keeper *keeper, int listener);
/* Starts an heir if one is wanted, and gives up on one that is of no use. */
void upgrade_tend(struct keeper *keeper);
/* The daemon has died, and a caller must wait for the next. */
void upgrade_interrupt(struct keeper *keeper);
/* The daemon has begun to serve. */
void upgrade_note_serving(struct keeper *keeper);
/* Tells any caller, and lets the daemon carry on. */
void upgrade_fail(struct keeper *keeper, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
