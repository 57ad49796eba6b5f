/* SPDX-License-Identifier: BSD-3-Clause */
/* Passes what the caches learn on to our record of the kernel's. */
#ifndef TOOLS_MOUNT_OBSERVER_H
#define TOOLS_MOUNT_OBSERVER_H

#include "rpc/fs/cache.h"

extern const struct fs_observer kernel_observer;

#endif
