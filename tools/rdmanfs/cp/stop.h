/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SIGINT, SIGTERM and SIGHUP ask the copy to stop and tidy up. Should that take
 * long, as when the server is away, the signal kills after all.
 */
#ifndef TOOLS_RDMANFS_CP_STOP_H
#define TOOLS_RDMANFS_CP_STOP_H

/* Signals that are being ignored stay so. */
void stop_catch_signals(void);
/* -EINTR once one has come, else 0. */
int stop_check(void);
/* If one has come, dies of it. */
void stop_obey(void);

#endif
