/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a mount's keeper and daemons share, for as long as the mount lasts. It
 * is a released format: see doc/ledger.md before changing it. Times are those
 * of now_ns().
 */
#ifndef TOOLS_MOUNT_BOARD_H
#define TOOLS_MOUNT_BOARD_H

#include <stdatomic.h>
#include <stdint.h>

#include "tools/common/json.h"

#define BOARD_PATH_SIZE 4096
#define BOARD_OPTIONS_SIZE 65536

struct board {
	/* The keeper's */
	uint32_t format; /* LEDGER_FORMAT */
	_Atomic int32_t keeper_pid;
	uint64_t mount_id;
	uint64_t device; /* 0 until it is mounted */
	_Atomic uint8_t uses_syslog;

	/* The daemon's; the keeper clears the first two for the next */
	_Atomic uint8_t healthy; /* it has been of use */
	_Atomic uint8_t yielded;
	_Atomic uint8_t finished; /* nothing is left for another to do */
	uint32_t max_write; /* as the kernel was told */
	uint64_t longest_loan_ns; /* of names and attributes */
	_Atomic uint64_t restarts;
	_Atomic uint64_t upgrades;
	_Atomic uint64_t lost_locks;

	/* The daemon's, or between two the keeper's */
	_Atomic uint64_t pause_began;
	_Atomic uint64_t paused_ns;
	_Atomic uint64_t last_pause_ns;
	_Atomic uint64_t stall_began; /* or 0 */
	_Atomic uint64_t stalls;
	_Atomic uint64_t stalled_ns;
	_Atomic uint64_t longest_stall_ns;
	uint64_t reserved[16];

	_Atomic uint64_t latest_unique; /* of a request that has been read */
	uint64_t reserved2[7];

	char version[64]; /* of the daemon's program */
	uint64_t init[32]; /* the kernel's INIT request; zeros until answered */
	char directory[BOARD_PATH_SIZE];
	char program[BOARD_PATH_SIZE]; /* where an upgrade looks */
	char options[BOARD_OPTIONS_SIZE]; /* that remounts have added */
	char heirs_options[BOARD_OPTIONS_SIZE]; /* in their place */
};

/* These two say why they fail. The first returns the descriptor. */
int board_create(void);
int board_open(int fd, struct board **board);
void board_close(struct board *board);

/* For one thread at a time. Each may be called again. */
void board_stall_begin(struct board *board, uint64_t time);
void board_stall_end(struct board *board);

/* Adds "mount_id", "daemon" and "stalls". */
void board_report(const struct board *board, struct json_object *object);

#endif
