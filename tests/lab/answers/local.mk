# SPDX-License-Identifier: BSD-3-Clause

check_PROGRAMS += tests/lab/answers/answers
tests_lab_answers_answers_SOURCES = \
	tests/lab/answers/acls.c \
	tests/lab/answers/answers.h \
	tests/lab/answers/costs.c \
	tests/lab/answers/main.c \
	tests/lab/answers/ranges.c \
	tests/lab/answers/xattrs.c
EXTRA_DIST += tests/lab/answers.sh tests/lab/tree-copies.sh \
	tests/lib/server-calls.sh
