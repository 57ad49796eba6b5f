# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tests/run tests/lib/assert.sh tests/lib/declare.sh \
	tests/lib/ganesha.sh tests/lib/hardware.sh tests/lib/lab.sh \
	tests/lib/mount.sh tests/lib/windows.sh tests/lib/worker.sh

# Tests with a server. TESTFLAGS goes to tests/run: TESTFLAGS='-v 3 -n rename'.
run_tests = $(srcdir)/tests/run -b $(builddir) $(TESTFLAGS)

.PHONY: unit-programs test-programs
.PHONY: check-interop check-lab check-lab-6.1 check-hw check-soak
.PHONY: check-lab-latest check-lab-siw check-lab-windows check-soak-concurrent
.PHONY: check-soak-daemon
unit-programs: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(TESTS)

test-programs: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) all-am $(check_LTLIBRARIES) $(check_PROGRAMS)

check-interop: test-programs
	$(run_tests) ganesha

check-lab: test-programs
	$(run_tests) -T 3600 lab

check-lab-windows: test-programs
	$(run_tests) -T 3600 -w lab

check-lab-6.1: test-programs
	$(run_tests) -T 3600 -k 6.1 lab

check-lab-latest: test-programs
	$(run_tests) -T 3600 -k latest lab

check-lab-siw: test-programs
	$(run_tests) -T 3600 -p siw lab $(srcdir)/tests/data/*.sh \
		$(srcdir)/tests/lab/drill-*.sh $(srcdir)/tests/lab/faults*.sh

EXTRA_DIST += tests/check-hw tests/lib/registrations.sh
CLEANFILES += hardware-report.txt
check-hw: test-programs
	@test -n '$(SERVER)' || \
		{ echo 'usage: make check-hw SERVER=host:/export' >&2; exit 2; }
	$(srcdir)/tests/check-hw $(builddir) hardware-report.txt '$(SERVER)' \
		$(TESTFLAGS)

# The mount's workloads at full volume, on every NFS version.
check-soak: test-programs
	TEST_SOAK=1 $(run_tests) -t 1800 -T 7200 ganesha \
		$(srcdir)/tests/data/workload*.sh $(srcdir)/tests/interop/workload*.sh
	TEST_SOAK=1 $(run_tests) -t 1800 -T 7200 lab \
		$(srcdir)/tests/data/workload*.sh $(srcdir)/tests/lab/workload*.sh
	$(MAKE) $(AM_MAKEFLAGS) check-soak-concurrent

# Each test runs for TEST_SECONDS. Their own time limits bound the run.
check-soak-concurrent: test-programs
	TEST_SOAK=1 $(run_tests) -T 1000000 ganesha $(srcdir)/tests/data/concurrent.sh
	TEST_SOAK=1 $(run_tests) -T 1000000 lab \
		$(srcdir)/tests/data/concurrent.sh $(srcdir)/tests/lab/concurrent*.sh

# STRIKES kills and as many upgrades in each run; in the lab, with cable pulls.
STRIKES = 1000
soak_daemon = TEST_CONCURRENT='-n $(STRIKES) -f $(1)' $(run_tests) -n four \
	-x -t 100000 -T 1000000 $(2) $(srcdir)/tests/data/concurrent.sh
daemon_faults = daemon-kill,daemon-upgrade,$(1)+daemon-kill+daemon-upgrade
check-soak-daemon: test-programs
	$(call soak_daemon,$(call daemon_faults,kill),ganesha)
	$(call soak_daemon,$(call daemon_faults,none),-o writeback ganesha)
	$(call soak_daemon,$(call daemon_faults,failover),lab)

include tests/lab/answers/local.mk
