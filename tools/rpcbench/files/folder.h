/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A side's folder of files, and what happens to it while the clock is stopped.
 * Functions that fail say why, and return EXIT_FAILURE.
 */
#ifndef RPCBENCH_FILES_FOLDER_H
#define RPCBENCH_FILES_FOLDER_H

#include "tools/rpcbench/side.h"

/* Finds or makes the folder for that size, with the files to read or stat. */
int folder_prepare(struct side *side, struct point point);

/* Empties the folder before creating, and the caches if they are unwanted. */
int folder_before_pass(struct side *side);

/* Takes note of what the workers' last job may have created. */
void folder_note_made(struct side *side, const struct job *job);

/* Removes what this process made, unless it is to be kept. */
int folder_leave(struct side *side);

#endif
