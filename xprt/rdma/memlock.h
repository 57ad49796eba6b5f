/* SPDX-License-Identifier: BSD-3-Clause */
/* RLIMIT_MEMLOCK, to which every registration is charged in full. */
#ifndef XPRT_RDMA_MEMLOCK_H
#define XPRT_RDMA_MEMLOCK_H

#include <stdbool.h>
#include <stddef.h>

#include "xprt/cause.h"

/* SIZE_MAX if it does not bind this process. */
size_t memlock_limit(void);

/* Whether a driver gives this negative errno at the limit. */
bool memlock_may_explain(int error);
/* Names the limit in place of such a cause, if there is a limit. */
int memlock_blame(struct cause *cause, size_t needed);
/* Explains the errno of a registration that has just failed. */
int memlock_explain(struct cause *cause, size_t needed);

#endif
