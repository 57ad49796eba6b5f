/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_NAMES_H
#define TESTS_DATA_CONCURRENT_NAMES_H

/* The folder whose names come and go, among others that stay. */
#define CHANGING_FOLDER "names"

#endif
