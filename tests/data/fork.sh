# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The libraries in a process that forks. The cases are in tests/data/fork/.

versions 3 4.2

time_limit test_a_process_forks_while_attached 180
test_a_process_forks_while_attached() { fork-test; }
