/* SPDX-License-Identifier: BSD-3-Clause */
/* The names by which the kernel knows a mount and its flags. */
#ifndef TOOLS_MOUNT_KERNEL_MOUNT_H
#define TOOLS_MOUNT_KERNEL_MOUNT_H

#include <sys/mount.h>

#define FUSE_DEVICE "/dev/fuse"
#define SUBTYPE "rdmanfs"

static const struct {
	const char *name;
	unsigned long flag;
} generic_flags[] = {
	{ "ro", MS_RDONLY },	   { "nosuid", MS_NOSUID },
	{ "noexec", MS_NOEXEC },   { "sync", MS_SYNCHRONOUS },
	{ "noatime", MS_NOATIME }, { "dirsync", MS_DIRSYNC },
};

#endif
