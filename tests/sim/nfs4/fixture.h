/* SPDX-License-Identifier: BSD-3-Clause */
/* An export of the model, attached through the simulated verbs. */
#ifndef TESTS_SIM_NFS4_FIXTURE_H
#define TESTS_SIM_NFS4_FIXTURE_H

#include <errno.h>
#include <fcntl.h>
#include <rdmanfs.h>

#include "tests/sim/nfs4/model.h"
#include "tests/unit/unit.h"

/* Any call may fail with this, if a thread is held up. */
#define SOFT "soft,timeo=3,retrans=0"

extern struct rdmanfs *fs;

int set_up(void **state);
int tear_down(void **state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int try_attach(const char *list);
void attach(const char *options);
/* Asserts that the server is left with nothing of ours. */
void detach_cleanly(void);
void detach(void);

struct rdmanfs_info info(void);
int getattr(void);
struct rdmanfs_file *open_file(int flags);
struct rdmanfs_file *open_number(uint8_t number);
int read_file(struct rdmanfs_file *file);
int write_file(struct rdmanfs_file *file);
int buffer_write(struct rdmanfs_file *file);
int lock_file(struct rdmanfs_file *file, int type, uint64_t offset,
	      uint64_t length);

/* An operation that does not block. */
struct pending {
	struct rdmanfs_call call;
	int done;
	int status;
};

const struct rdmanfs_call *later(struct pending *pending);
int outcome(struct pending *pending);

/* Sleeps a little, and fails the test after many seconds of that. */
void nap(unsigned int naps, const char *condition);
/* As an idle application would: no callback runs meanwhile. */
#define IDLE_UNTIL(condition)                                                  \
	for (unsigned int naps = 0; !(condition); naps++)                      \
	nap(naps, #condition)
#define PROGRESS_UNTIL(condition)                                              \
	IDLE_UNTIL(rpcrdma_progress(rdmanfs_client(fs), 0) >= 0 && (condition))

void await_renewals(void);

enum outage {
	RECONNECT,
	CRASH,
	OUTAGES
};

/* Once the model has run the compound whose reply "drop_op" loses. */
void suffer(enum outage outage);

/* Calls the client, and gives the answer's status. The application is idle. */
uint32_t call_back(const uint32_t *op, size_t count);

int run_back_channel_tests(void);
int run_callback_tests(void);
int run_session_tests(void);
int run_state_tests(void);
int run_reclaim_tests(void);
int run_lost_lock_tests(void);
int run_unseen_open_tests(void);
int run_refusal_tests(void);
int run_leaving_tests(void);
int run_inherit_tests(void);
int run_hostile_tests(void);
int run_owner_tests(void);
int run_acl_tests(void);
int run_whole_file_tests(void);
int run_write_back_tests(void);
int run_range_tests(void);
int run_offload_tests(void);
int run_xattr_tests(void);

#endif
