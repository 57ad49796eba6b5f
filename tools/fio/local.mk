# SPDX-License-Identifier: BSD-3-Clause
# The engine includes fio's headers, which are GPL-2.0: nothing else links it.

fio_jobs = tools/fio/jobs/bandwidth.fio tools/fio/jobs/checkpoint.fio \
	tools/fio/jobs/random.fio tools/fio/jobs/small-files.fio
EXTRA_DIST += doc/fio-rdmanfs.7 tools/fio/source tools/fio/compare \
	$(fio_jobs:=.in)
CLEANFILES += $(fio_jobs)

if FIO
AM_DISTCHECK_CONFIGURE_FLAGS += --with-fio='$(FIO_SOURCE)'
man_MANS = doc/fio-rdmanfs.7

pkglib_LTLIBRARIES = tools/fio/fio-rdmanfs.la
tools_fio_fio_rdmanfs_la_SOURCES = \
	tools/common/text.c \
	tools/fio/engine.c \
	tools/fio/file.c tools/fio/file.h \
	tools/fio/job.c tools/fio/job.h \
	tools/fio/layout.c tools/fio/layout.h \
	tools/fio/queue.c tools/fio/queue.h
tools_fio_fio_rdmanfs_la_CPPFLAGS = $(AM_CPPFLAGS) -idirafter '$(FIO_SOURCE)' \
	-DFIO_RELEASE='"$(FIO_RELEASE)"'
# fio exports all its symbols, and they would replace ours of the same name.
tools_fio_fio_rdmanfs_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
# Each job that ends unloads the engine, while others may still be in it.
tools_fio_fio_rdmanfs_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete
tools_fio_fio_rdmanfs_la_LIBADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la

# libtool links it again as it installs, against the installed libraries.
fio_install = install-pkglibLTLIBRARIES
$(fio_install): install-libLTLIBRARIES

fiojobsdir = $(pkgdatadir)/fio
nodist_fiojobs_DATA = $(fio_jobs)
endif

tools/fio/jobs/%.fio: tools/fio/jobs/%.fio.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		sed 's|@engine[@]|$(pkglibdir)/fio-rdmanfs.so|' $< >$@

.PHONY: needs-fio bench-fio
needs-fio:
	@test -n '$(FIO_SOURCE)' || \
		{ echo 'this needs the engine: configure --with-fio=DIR' >&2; exit 2; }

# make bench-fio [SERVER=host:/export] [OPTIONS=LIST] [PAIRS=7] [SAMPLE=SECONDS]
#                [COUNT=1]
bench-fio: needs-fio
	@$(MAKE) $(AM_MAKEFLAGS) all >&2
	@$(srcdir)/tools/fio/compare -b . $(if $(COUNT),-c) \
		$(call bench_flag,-o,OPTIONS) $(call bench_flag,-p,PAIRS) \
		$(call bench_flag,-t,SAMPLE) $(call bench_flag,,SERVER)
