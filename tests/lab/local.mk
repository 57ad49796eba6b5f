# SPDX-License-Identifier: BSD-3-Clause

check_PROGRAMS += tests/lab/puppet
tests_lab_puppet_LDADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la
EXTRA_DIST += tests/lab/drill-safety.sh tests/lab/faults.sh \
	tests/lab/faults-mac.sh tests/lab/recovery.sh \
	tests/lab/recovery-slow.sh tests/lib/drill.sh tests/lib/puppet.sh

EXTRA_DIST += tests/lab/doctor.sh tests/lab/fabric.sh tests/lab/numa.sh
EXTRA_DIST += tests/lab/memory.sh tests/lab/rpcbench.sh
EXTRA_DIST += tests/lab/delegations.sh tests/lab/owners.sh
EXTRA_DIST += tests/lab/nfs3-locks.sh tests/interop/nfs3-locks.sh
