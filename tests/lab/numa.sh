# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount's workers keep to the adapter's CPUs. Soft-RoCE has none, so it is
# given some: rdma-core finds all that it needs behind the links.

DEVICE=/sys/class/infiniband/rxe_client

# threads_are_on REGEX: of "NAME CPUS" for the main thread, workers and spares.
threads_are_on() {
	[[ $(awk '/^Name/ { name = $2 } /^Cpus_allowed_list/ && name ~ /mount|worker|spare/ {
		print name, $2 }' /proc/"$OURS_PID"/task/*/status | sort -u | paste -sd' ') =~ $1 ]]
}

test_workers_keep_to_the_adapters_cpus() {
	mkdir real fake fake/device
	mount --bind $DEVICE real
	ln -s "$PWD"/real/* fake/
	echo 1 >fake/device/local_cpulist
	mount --bind fake $DEVICE
	defer umount -l $DEVICE

	mount_ours nconnect=2,workers=3
	wait_for threads_are_on '^mount.rdmanfs 0-1 rdmanfs-spare 1 rdmanfs-worker 1$'
	echo 0 >fake/device/local_cpulist
	nfsd_stop
	nfsd_start
	wait_for threads_are_on '^mount.rdmanfs 0-1 rdmanfs-spare 0 rdmanfs-worker 0$'
}
