/* SPDX-License-Identifier: BSD-3-Clause */
/* CPU time, of this process and of the whole machine. */
#ifndef RPCBENCH_CPU_H
#define RPCBENCH_CPU_H

#include <stdbool.h>
#include <stdint.h>

struct cpu_time {
	uint64_t own_ns;
	/* With kernel threads, interrupts and all other processes. */
	uint64_t machine_ns;
};

struct cpu_time cpu_now(void);

/* Adds what has been used since then. */
void cpu_add_since(struct cpu_time *total, struct cpu_time before);

/* The kernel counts the machine's time in ticks, and a few say nothing. */
bool cpu_machine_is_known(struct cpu_time total);

#endif
