/* SPDX-License-Identifier: BSD-3-Clause */
/* What a connection does when its transport has news: replies, and losses. */
#ifndef RPC_UPCALLS_H
#define RPC_UPCALLS_H

#include "xprt/conn.h"

extern const struct conn_upcalls connection_upcalls;

#endif
