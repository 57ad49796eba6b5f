/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding out whether the server still has our locks. For the manager. */
#ifndef RPC_NFS_LOCK_NLM_RECOVERY_H
#define RPC_NFS_LOCK_NLM_RECOVERY_H

#include "rpc/nfs/lock/nlm/client.h"

/* On a new link, or in a new grace period: every lock is to be confirmed. */
void nlm_begin_round(struct nlm_client *client);
/* The server has put a call off for its grace period; whether that is news. */
bool nlm_note_grace(struct nlm_client *client);
/* It has served one that it would have put off. */
void nlm_note_no_grace(struct nlm_client *client);

bool nlm_check_is_due(struct nlm_client *client);
/*
 * Confirms, reclaims or loses what is due, and lets I/O go on. Returns 0, or a
 * status for which nlm_is_put_off().
 */
int nlm_check(struct nlm_client *client);

#endif
