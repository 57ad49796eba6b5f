# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The fio engine over RDMA, in the lab.

# shellcheck source=tests/lib/fio.sh
. "${BASH_SOURCE[0]%/*}/../lib/fio.sh"

versions 4.2

# The processes are forked after the set-up has used the adapter.
test_processes_and_threads_write_and_verify_over_rdma() {
	local files=(--size=1m --bs=64k)
	run_fio 0 "${files[@]}" --rw=randwrite --verify=crc32c --iodepth=4 --output-format=json \
		--name=process --numjobs=2 --direct=1 --name=thread --thread --overwrite=1
	assert_report '.jobs | length == 3 and all(.write.io_kbytes == 1024 and .read.io_kbytes == 1024)'
	verify_on_server "${files[@]}" --name=process --numjobs=2 --name=thread
}
