/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts what a thread takes from the heap, inside the C library too. */
#ifndef TESTS_SIM_ALLOCATIONS_H
#define TESTS_SIM_ALLOCATIONS_H

extern _Thread_local unsigned long allocations;

#endif
