# SPDX-License-Identifier: BSD-3-Clause

# NFSv3's locks against a scripted lock service
check_PROGRAMS += tests/sim/nlm/nlm
TESTS += tests/sim/nlm/nlm
tests_sim_nlm_nlm_SOURCES = tests/sim/nlm/lockd.c tests/sim/nlm/lockd.h \
	tests/sim/nlm/locks.c
tests_sim_nlm_nlm_LDADD = $(sim_nfs_ldadd)
tests_sim_nlm_nlm_LDFLAGS = $(sim_ldflags) -Wl,--wrap=nfs3_service_locate \
	-Wl,--wrap=bind
$(tests_sim_nlm_nlm_OBJECTS): | $(nfs_generated)
