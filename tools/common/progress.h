/* SPDX-License-Identifier: BSD-3-Clause */
/* A line on standard error that is redrawn in place, if that is a terminal. */
#ifndef TOOLS_COMMON_PROGRESS_H
#define TOOLS_COMMON_PROGRESS_H

#include <stdbool.h>

/* Whether there is a terminal, and it is time to draw again. */
bool progress_due(void);

/*
 * Draws the text if it is due, after a bar for a fraction from 0 to 1. With a
 * negative fraction there is no bar.
 */
void progress_show(double fraction, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Makes the next drawing due now, as when what it shows has changed. */
void progress_hasten(void);

/* Erases the line. Call it before other output; messages do so themselves. */
void progress_clear(void);

#endif
