# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tests/fio/hosts.sh tests/fio/jobs.sh tests/fio/rdma.sh tests/lib/fio.sh

.PHONY: check-fio
check-fio: needs-fio all
	$(run_tests) ganesha $(srcdir)/tests/fio/jobs.sh $(srcdir)/tests/fio/hosts.sh
	$(run_tests) lab $(srcdir)/tests/fio/rdma.sh
