# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tests/systemd/run tests/systemd/callers.sh tests/systemd/mounts.sh \
	tests/systemd/server-gone.sh tests/systemd/upgrades.sh tests/lib/systemd-boot.sh

.PHONY: check-lab-systemd
check-lab-systemd: deb
	$(srcdir)/tests/systemd/run $(TESTFLAGS) rdmanfs_$(DEB_VERSION)_*.deb \
		librdmanfs0_$(DEB_VERSION)_*.deb librpcrdma0_$(DEB_VERSION)_*.deb
