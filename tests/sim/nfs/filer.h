/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An NFSv3 server with one small file, whose cache a crash can lose, and a
 * client that has the file open. Tests give the server its quirks.
 */
#ifndef TESTS_SIM_NFS_FILER_H
#define TESTS_SIM_NFS_FILER_H

#include <fcntl.h>
#include <rdmanfs.h>

#include "rpc/nfs/v3/decode.h"
#include "tests/sim/world.h"

#define FILER_BYTES (64 * KIB)

struct image {
	uint64_t size;
	uint8_t data[FILER_BYTES]; /* zero past the size */
};

struct filer {
	struct image cache;
	struct image disk;
	uint64_t verifier;
	uint32_t most; /* bytes that one READ or WRITE moves, if not 0 */
	uint32_t last_uid[NFS3_PROCEDURES];
	atomic_uint calls[NFS3_PROCEDURES];
	/* Sees each call first, and returns true if it has answered. */
	bool (*quirk)(struct sim_call *call, enum nfsproc3 procedure);

	struct rdmanfs *fs;
	struct rdmanfs_fh fh;
	struct rdmanfs_file *file;
};

extern struct filer filer;

/* After world_begin(). */
void filer_attach(const char *options);
/* Begins a world, and attaches. */
void filer_begin(const char *options);
/* Detaches, which must lose nothing that was not reported. */
void filer_end(void);
void filer_crash(void);
/* Makes time run fast from now on; attaching has deadlines that it would trip.
 */
void filer_hurry(void);
struct rdmanfs_info filer_info(void);

void put_words(struct sim_call *call, const uint32_t *words, size_t count);
#define PUT(call, ...)                                                         \
	put_words(call, (const uint32_t[]){ __VA_ARGS__ },                     \
		  sizeof((const uint32_t[]){ __VA_ARGS__ }) /                  \
			  sizeof(uint32_t))
void put_bytes(struct sim_call *call, const void *bytes, uint32_t length);

/* An operation that was submitted with outcome_call(). */
struct outcome {
	struct rdmanfs_call call;
	int completions;
	int status;
};

const struct rdmanfs_call *outcome_call(struct outcome *outcome);

/* A hook that refuses every WRITE. */
bool filer_has_no_space(struct sim_call *call, enum nfsproc3 procedure);

#endif
