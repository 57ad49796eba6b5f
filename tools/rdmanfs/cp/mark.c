// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/mark.h"

#include "tools/common/clock.h"
#include "tools/rdmanfs/cp/file.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash ^= value;
	for (int i = 0; i < 2; i++) {
		hash = (hash + 1) * GOLDEN_RATIO;
		hash ^= hash >> 32;
	}
	return hash;
}

uint64_t hash_text(const char *text)
{
	uint64_t hash = 0;

	for (; *text; text++)
		hash = mix(hash, (unsigned char)*text);
	return hash;
}

uint64_t identity_of(const struct stat *st)
{
	uint64_t hash = mix(mix(0, st->st_ino), (uint64_t)st->st_size);

	return mix(mix(hash, timespec_ns(st->st_mtim)),
		   timespec_ns(st->st_ctim));
}

uint64_t mark_seed(bool is_local, unsigned int flags)
{
	const struct place here = place_root(NULL);
	char boot[64] = "";
	struct stat st;

	if (is_local &&
	    file_read_whole(&here, "/proc/sys/kernel/random/boot_id", false,
			    boot, sizeof(boot) - 1, &st) < 0)
		return now_ns();
	return mix(hash_text(boot), flags);
}

/* Never 0, which is what a coarse file system gives. */
long mark_of(uint64_t seed, const struct stat *source,
	     struct timespec copy_mtime)
{
	uint64_t hash =
		mix(mix(seed, identity_of(source)), timespec_ns(copy_mtime));

	return (long)(hash % (NS_PER_SEC - 1) + 1);
}
