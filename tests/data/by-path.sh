# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The path API. The cases are in tests/data/by-path/.

versions 3 4.1 4.2

time_limit test_the_path_api 300
test_the_path_api() { by-path-test; }
