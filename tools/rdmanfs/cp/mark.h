/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How --resume knows a copy without reading it. Sizes and times prove nothing:
 * another file can have the same. So the nanoseconds of a copy's access time
 * are a hash of the source's identity and its own time of modification.
 * Whatever changes or reads either file spoils the mark, and the bytes are then
 * compared.
 */
#ifndef TOOLS_RDMANFS_CP_MARK_H
#define TOOLS_RDMANFS_CP_MARK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* To compare a file of this size costs little more than to mark it. */
#define SMALL_FILE_BYTES (64 << 10)

uint64_t hash_text(const char *text);

/* It differs for another file, and after any change to this one. */
uint64_t identity_of(const struct stat *st);

/*
 * What else a mark depends on. The machine's own files are not synced, so their
 * marks last only until it restarts.
 */
uint64_t mark_seed(bool is_local, unsigned int flags);
long mark_of(uint64_t seed, const struct stat *source,
	     struct timespec copy_mtime);

#endif
