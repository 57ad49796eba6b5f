/* SPDX-License-Identifier: BSD-3-Clause */
/* What doctor and the mount say where "memreg=auto" finds no windows. */
#ifndef TOOLS_COMMON_MEMREG_H
#define TOOLS_COMMON_MEMREG_H

#include <rdmanfs.h>
#include <stdbool.h>
#include <string.h>

/* It takes the device's name. */
#define NO_WINDOWS_COST                                                        \
	"%s has no usable memory windows, so each transfer of more than 8 KiB, or in a program's library buffer, registers its memory"
#define NO_WINDOWS_CHOICE                                                      \
	"memreg=pool avoids that, but lets the server read and write every buffer, with all users' data, at any time; see doc/security.md"

static inline bool memreg_is_chosen(const struct rdmanfs_options *options)
{
	return strcmp(rdmanfs_options_text(options, "memreg"), "auto") != 0;
}

#endif
