# SPDX-License-Identifier: BSD-3-Clause

# What the benchmark shares with the drill and the tests.
noinst_LTLIBRARIES += tools/rpcbench/libbench.la
tools_rpcbench_libbench_la_SOURCES = \
	tools/rpcbench/engine.c tools/rpcbench/engine.h \
	tools/rpcbench/engine-file.c \
	tools/rpcbench/engine-json.c tools/rpcbench/engine-json.h \
	tools/rpcbench/engine-local.c \
	tools/rpcbench/engine-nfs.c \
	tools/rpcbench/engine-ops.h \
	tools/rpcbench/files/local.c \
	tools/rpcbench/files/library.c \
	tools/rpcbench/files/set.c tools/rpcbench/files/set.h \
	tools/rpcbench/histogram.c tools/rpcbench/histogram.h \
	tools/rpcbench/interrupt.c tools/rpcbench/interrupt.h \
	tools/rpcbench/pattern.c tools/rpcbench/pattern.h \
	tools/rpcbench/shuffle.h \
	tools/rpcbench/spread.c tools/rpcbench/spread.h \
	tools/rpcbench/svg.c tools/rpcbench/svg.h \
	tools/rpcbench/worker.c tools/rpcbench/worker.h
tools_rpcbench_libbench_la_LIBADD = $(URING_LIBS)

bin_PROGRAMS += tools/rpcbench/rpcbench
tools_rpcbench_rpcbench_SOURCES = \
	tools/rpcbench/cpu.c tools/rpcbench/cpu.h \
	tools/rpcbench/crew.c tools/rpcbench/crew.h \
	tools/rpcbench/files/args.c tools/rpcbench/files/args.h \
	tools/rpcbench/files/folder.c tools/rpcbench/files/folder.h \
	tools/rpcbench/main.c \
	tools/rpcbench/output.h \
	tools/rpcbench/output-json.c \
	tools/rpcbench/output-svg.c \
	tools/rpcbench/output-table.c \
	tools/rpcbench/settings.c tools/rpcbench/settings.h \
	tools/rpcbench/shift.c tools/rpcbench/shift.h \
	tools/rpcbench/side.c tools/rpcbench/side.h
tools_rpcbench_rpcbench_LDADD = tools/rpcbench/drill/libdrill.la \
	tools/rpcbench/libbench.la \
	tools/common/libcommon.la rpc/nfs/librdmanfs.la rpc/librpcrdma.la

include tools/rpcbench/drill/local.mk

# make bench [SERVER=host:/export] [OPTIONS=LIST] [ROWS=REGEX] [VERS=3,4.2]
#            [PAIRS=9] [SAMPLE=SECONDS] [FILE_MIB=16] [FILES=200] [FIO=1]
# make bench-count, with those of them that make sense
EXTRA_DIST += tools/rpcbench/compare tools/rpcbench/compare.jq \
	tools/rpcbench/compare-loads.sh tools/rpcbench/compare-mounts.sh
CLEANFILES += bench-samples.json bench-count-samples.json
bench_flag = $(if $($(2)),$(1) '$($(2))')
.PHONY: bench bench-count
bench bench-count:
	@$(MAKE) $(AM_MAKEFLAGS) all tests/sim/bench/bare-fuse >&2
	@$(srcdir)/tools/rpcbench/compare -b . -s $@-samples.json \
		$(if $(filter bench-count,$@),-c) $(if $(FIO),-F) \
		$(call bench_flag,-o,OPTIONS) $(call bench_flag,-r,ROWS) \
		$(call bench_flag,-v,VERS) $(call bench_flag,-p,PAIRS) \
		$(call bench_flag,-t,SAMPLE) $(call bench_flag,-f,FILE_MIB) \
		$(call bench_flag,-n,FILES) $(call bench_flag,,SERVER)
