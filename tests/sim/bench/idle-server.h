/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An NFSv3 server that does no work, on one simulated adapter. Every name is
 * the same huge file, and READ and WRITE succeed at once without moving data.
 */
#ifndef TESTS_SIM_BENCH_IDLE_SERVER_H
#define TESTS_SIM_BENCH_IDLE_SERVER_H

#define IDLE_SERVER_CREDITS 256

void idle_server_start(void);

#endif
