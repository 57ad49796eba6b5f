# SPDX-License-Identifier: BSD-3-Clause
# Programs that were built against a release's headers, on later libraries.

EXTRA_DIST += tests/compat/grow.awk tests/compat/sizes.sh

# Both libraries once more, from headers in which every structure has grown.
grown_headers = tests/compat/grown/rpcrdma.h tests/compat/grown/rdmanfs.h
tests/compat/grown/%.h: rpc/include/%.h tests/compat/grow.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(AWK) -f $(srcdir)/tests/compat/grow.awk $< >$@.tmp && mv $@.tmp $@

EXTRA_LTLIBRARIES = tests/compat/libgrown.la
tests_compat_libgrown_la_SOURCES = $(rpc_librpc_core_la_SOURCES) \
	$(rpc_nfs_libnfs_core_la_SOURCES)
nodist_tests_compat_libgrown_la_SOURCES = $(nfs_generated)
tests_compat_libgrown_la_CPPFLAGS = -Itests/compat/grown $(AM_CPPFLAGS)
tests_compat_libgrown_la_CFLAGS = $(rpc_librpc_core_la_CFLAGS)
tests_compat_libgrown_la_LIBADD = $(rpc_librpc_core_la_LIBADD) \
	$(rpc_nfs_libnfs_core_la_LIBADD) $(RDMACM_LIBS) $(IBVERBS_LIBS)
$(tests_compat_libgrown_la_OBJECTS): | $(grown_headers) $(nfs_generated)

compat_libraries = rpc/nfs/librdmanfs.la rpc/librpcrdma.la
compat_ldadd = $(TIRPC_LIBS) $(CMOCKA_LIBS)
compat_programs =

# A block for each release
EXTRA_DIST += tests/compat/0.1.0/rdmanfs.h tests/compat/0.1.0/rpcrdma.h
compat_programs += tests/compat/sizes-0.1.0 tests/compat/sizes-0.1.0-grown
tests_compat_sizes_0_1_0_SOURCES = tests/compat/sizes.c
tests_compat_sizes_0_1_0_CPPFLAGS = -I$(srcdir)/tests/compat/0.1.0 $(AM_CPPFLAGS)
tests_compat_sizes_0_1_0_LDADD = $(compat_libraries) $(compat_ldadd)
tests_compat_sizes_0_1_0_grown_SOURCES = tests/compat/sizes.c
tests_compat_sizes_0_1_0_grown_CPPFLAGS = $(tests_compat_sizes_0_1_0_CPPFLAGS)
tests_compat_sizes_0_1_0_grown_LDADD = tests/compat/libgrown.la $(compat_ldadd)

EXTRA_PROGRAMS += $(compat_programs)
CLEANFILES += $(compat_programs) $(grown_headers) tests/compat/libgrown.la

.PHONY: compat-programs check-compat
compat-programs: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(compat_programs)

check-compat: compat-programs
	$(run_tests) ganesha $(srcdir)/tests/compat/sizes.sh
