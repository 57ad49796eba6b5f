# SPDX-License-Identifier: BSD-3-Clause

check_PROGRAMS += tests/data/by-path/by-path-test
tests_data_by_path_by_path_test_SOURCES = \
	tests/data/by-path/device.c \
	tests/data/by-path/directories.c \
	tests/data/by-path/extras.c \
	tests/data/by-path/files.c \
	tests/data/by-path/fixture.h \
	tests/data/by-path/main.c \
	tests/data/by-path/paths.c \
	tests/data/library/fixture.c
tests_data_by_path_by_path_test_LDADD = rpc/nfs/librdmanfs.la \
	rpc/librpcrdma.la $(CMOCKA_LIBS)
