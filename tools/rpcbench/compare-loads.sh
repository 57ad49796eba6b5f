# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The loads that "compare" measures, in the order of its tables.
#
#   load NAME SIDES MOUNTS COUNT LABEL ARG...
#
# Each of SIDES is held against the kernel's client, and is a row; but "bare" is
# a column of the mount's row. MOUNTS is how every side is mounted: plain,
# nocto, noopen, writeback, cold for a new mount in each sample, or private for a
# plain one and a folder of mode 700. COUNT is the operations in a sample when
# instructions are counted; with 0 the load idles, and cannot be counted. The
# ARGs are rpcbench's.

# list_loads FILES
list_loads() {
	local set=(--files "$1") depth
	local pages=(files create --files 1 --size 4m --piece 4k --fsync --warmup 0)
	local appends=(files create --files 1 --size 200000 --piece 100 --append --fsync --warmup 0)

	load randread-4-1-direct 'library pool' plain 600 \
		'4 KiB random read, depth 1' randread --size 4k
	load randread-4-16-direct 'library pool mount bare control' plain 1000 \
		'4 KiB random read, depth 16' randread --size 4k --depth 16
	load randwrite-4-16-direct 'library pool mount bare' plain 1000 \
		'4 KiB random write, depth 16' randwrite --size 4k --depth 16
	load read-1024-4-direct 'library pool mount' plain 32 \
		'1 MiB read, depth 4' read --size 1024k --depth 4
	load write-1024-4-direct 'library pool mount' plain 32 \
		'1 MiB write, depth 4' write --size 1024k --depth 4
	load read-1024-1-buffered mount plain 32 \
		'1 MiB read, buffered' read --size 1024k --buffered
	load write-1024-1-buffered mount plain 32 \
		'1 MiB write, buffered' write --size 1024k --buffered

	load files-stat 'mount bare' plain 2000 \
		'stat cached names, half of them absent' files stat "${set[@]}" --absent 50
	load files-stat-private mount private 1000 \
		'stat cached names below a folder of mode 700' \
		files stat "${set[@]}" --absent 50
	load files-list 'mount bare' plain 20 \
		'list and stat a cached folder, by the name' files stat "${set[@]}" --list
	load files-read-cached 'mount bare' plain 1000 \
		'open, read and close cached 3 KiB files' files read "${set[@]}"
	# shellcheck disable=SC2016 # Markdown
	load files-read-nocto 'mount bare' nocto 1000 \
		'open, read and close cached 3 KiB files, `ro,nocto`' files read "${set[@]}"
	# shellcheck disable=SC2016
	load files-read-noopen 'mount bare' noopen 1000 \
		'open, read and close cached 3 KiB files, `ro,noopen`' files read "${set[@]}"
	for depth in 1 16; do
		local ours=library
		((depth > 1)) || ours+=' mount'
		load files-read-uncached-$depth "$ours" cold "$1" \
			"read uncached 3 KiB files, depth $depth" \
			files read "${set[@]}" --depth $depth --uncached
		((depth > 1)) || ours+=' bare'
		load files-create-$depth "$ours" plain "$1" \
			"create and write 3 KiB files, depth $depth" \
			files create "${set[@]}" --depth $depth
	done
	load files-pages 'mount bare' plain 1 '4 KiB buffered writes, then fsync' "${pages[@]}"
	# shellcheck disable=SC2016
	load files-pages-writeback 'mount bare' writeback 1 \
		'4 KiB buffered writes, then fsync, `writeback`' "${pages[@]}"
	load files-appends 'mount bare' plain 1 '100-byte appends, then fsync' "${appends[@]}"
	# shellcheck disable=SC2016
	load files-appends-writeback 'mount bare' writeback 1 \
		'100-byte appends, then fsync, `writeback`' "${appends[@]}"
	load shared-file-delay mount plain 0 \
		'8 processes, direct writes to one file, 50 ms of delay'
}
