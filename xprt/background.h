/* SPDX-License-Identifier: BSD-3-Clause */
/* The event thread, the workers and the watch on links, while in use. */
#ifndef XPRT_BACKGROUND_H
#define XPRT_BACKGROUND_H

#include "xprt/cause.h"

int background_get(struct cause *cause);
void background_put(void);
/* A user makes them last as long as the process. */
void background_keep(void);

#endif
