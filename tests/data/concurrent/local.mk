# SPDX-License-Identifier: BSD-3-Clause

check_PROGRAMS += tests/data/concurrent/concurrent
tests_data_concurrent_concurrent_SOURCES = \
	tests/data/concurrent/attribute-value.c \
	tests/data/concurrent/attribute-value.h \
	tests/data/concurrent/attributes.c \
	tests/data/concurrent/busy.c \
	tests/data/concurrent/closes.c \
	tests/data/concurrent/crew.c \
	tests/data/concurrent/crew.h \
	tests/data/concurrent/daemons.c \
	tests/data/concurrent/daemons.h \
	tests/data/concurrent/delegated.c \
	tests/data/concurrent/errors.c \
	tests/data/concurrent/family.c \
	tests/data/concurrent/family.h \
	tests/data/concurrent/fault.c \
	tests/data/concurrent/fault.h \
	tests/data/concurrent/file.c \
	tests/data/concurrent/file.h \
	tests/data/concurrent/history.c \
	tests/data/concurrent/history.h \
	tests/data/concurrent/listing.c \
	tests/data/concurrent/log.c \
	tests/data/concurrent/main.c \
	tests/data/concurrent/names.c \
	tests/data/concurrent/names.h \
	tests/data/concurrent/passed.c \
	tests/data/concurrent/queue.c \
	tests/data/concurrent/queue.h \
	tests/data/concurrent/route.c \
	tests/data/concurrent/route.h \
	tests/data/concurrent/run.c \
	tests/data/concurrent/run.h \
	tests/data/concurrent/server.c \
	tests/data/concurrent/server.h \
	tests/data/concurrent/shadow.c \
	tests/data/concurrent/shadow.h \
	tests/data/concurrent/stamp.c \
	tests/data/concurrent/stamp.h \
	tests/data/concurrent/tally.c \
	tests/data/concurrent/tally.h
tests_data_concurrent_concurrent_LDADD = tools/rpcbench/drill/libdrill.la \
	tools/common/libcommon.la
EXTRA_DIST += tests/lib/concurrent.sh tests/data/concurrent.sh \
	tests/lab/concurrent-crash.sh tests/lab/concurrent-kernel.sh
