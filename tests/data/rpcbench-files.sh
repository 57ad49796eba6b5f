# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rpcbench files, through the library and through the mount, against any server.

# shellcheck source=tests/lib/rpcbench.sh
. "${BASH_SOURCE[0]%/*}/../lib/rpcbench.sh"

versions test_rpcbench_files_reach_the_server_and_are_read_back 3 4.2
test_rpcbench_files_reach_the_server_and_are_read_back() {
	local folder
	bench_files create --count 13 --files 20 --depth 2 --threads 2 --verify --keep "$TEST_TARGET"
	assert_json '.workload == "files create" and .ops == 13 and .bytes == 13 * 3072'
	folder=$TEST_SCRATCH/$(jq -r .folder <<<"$OUTPUT")
	assert_eq "$(find "$folder" -type f -size 3072c | wc -l)" 13
	assert_eq "$(cksum "$folder"/* | cut -d' ' -f1 | sort -u | wc -l)" 13 "different contents"
	rm -r "$folder"

	bench_files read --count 25 --files 10 --depth 4 --verify --uncached "$TEST_TARGET"
	assert_json '.ops == 25 and .bytes == 25 * 3072 and .bad_bytes == 0'
	assert_eq "$(ls -A "$TEST_SCRATCH")" "" "what was left behind"
}
