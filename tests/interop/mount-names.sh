# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # Perl
# What the kernel answers by itself of names and listings, and when it must not.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

versions test_a_second_walk_costs_no_more_than_the_first 3 4.2

# fill FOLDER COUNT: on the server.
fill() {
	mkdir -p "$TEST_SCRATCH/$1"
	seq "$2" | env -C "$TEST_SCRATCH/$1" xargs touch
}

# How often the kernel has asked for a name or a listing.
questions() { mount_stat '.cache | .kernel_lookups + .kernel_readdirs'; }

name_calls() { mount_stat '[.operations | .LOOKUP, .GETATTR, .ACCESS, .READDIR, .READDIRPLUS | .ops // 0] | add'; }

# walk FOLDER: says how many files it has looked at.
walk() { find "$1" -type f -size -2 | wc -l; }

test_cached_names_need_no_daemon() {
	local look='print scalar grep { -e "$ARGV[0]/$_" } 1 .. $ARGV[1]' last=20 prober
	if kernel_is_at_least 6.6; then last=40; fi # half of them absent
	fill a/b/c 20
	ln -s b "$TEST_SCRATCH/a/link"
	chmod -R a+rX "$TEST_SCRATCH"
	mount_ours actimeo=600
	for _ in 1 2; do assert_eq "$(perl -e "$look" "$OURS/a/link/c" $last)" 20; done
	kill -STOP "$OURS_PID"
	defer kill -CONT "$OURS_PID"
	{
		perl -e "$look" "$OURS/a/link/c" $last
		as_user 1000 perl -e "$look" "$OURS/a/link/c" $last
	} >seen &
	prober=$!
	wait_for has_exited $prober
	kill -CONT "$OURS_PID"
	assert_eq "$(<seen)" 2020
}

test_a_private_folder_lends_no_absence() {
	mkdir -m 700 "$TEST_SCRATCH/private"
	mount_ours actimeo=600
	refute test -e "$OURS/private/name"
	assert_match "$(as_user 1000 stat "$OURS/private/name" 2>&1)" 'Permission denied'
}

test_an_absent_name_is_seen_once_making_it_has_failed() {
	mount_ours actimeo=600
	refute test -e "$OURS/folder"
	mkdir "$TEST_SCRATCH/folder"
	assert mkdir -p "$OURS/folder"
	assert test -d "$OURS/folder"
	refute test -e "$OURS/file"
	echo theirs >"$TEST_SCRATCH/file"
	refute dd if=/dev/null of="$OURS/file" conv=excl
	assert_eq "$(<"$OURS/file")" theirs
}

test_an_absent_name_is_seen_once_its_folder_has_changed() {
	mount_ours actimeo=600,nordirplus
	refute test -e "$OURS/listed"
	touch "$TEST_SCRATCH/listed"
	assert_eq "$(ls "$OURS")" listed
	assert test -e "$OURS/listed"
	refute test -e "$OURS/beside"
	touch "$TEST_SCRATCH/beside"
	mkdir "$OURS/ours"
	wait_for test -e "$OURS/beside"
}

test_a_replaced_link_is_seen_when_its_attributes_expire() {
	ln -s old "$TEST_SCRATCH/link"
	mount_ours acregmin=1,acregmax=1,acdirmin=600,acdirmax=600
	assert_eq "$(readlink "$OURS/link")" old
	ln -sfn newer "$TEST_SCRATCH/link"
	wait_for leads_to_newer
}

leads_to_newer() { [ "$(readlink "$OURS/link")" = newer ]; }

lists_by_itself() {
	local before
	before=$(questions)
	assert_eq "$(walk "$1")" "$2"
	[ "$(questions)" = "$before" ]
}

test_the_kernel_lists_a_folder_until_it_changes() {
	fill folder 600
	mount_ours actimeo=600
	wait_for lists_by_itself "$OURS/folder" 600
	touch "$TEST_SCRATCH/folder/theirs"
	wait_for lists_by_itself "$OURS/folder" 601
	rm "$OURS/folder/1"
	wait_for lists_by_itself "$OURS/folder" 600
	chmod 711 "$TEST_SCRATCH/folder"
	refute as_user 1000 ls "$OURS/folder"
}

test_a_listing_shows_a_change_that_keeps_the_mtime() {
	fill folder 2
	touch -d 2020-01-01 "$TEST_SCRATCH/folder"
	mount_ours actimeo=600,nordirplus
	for _ in 1 2 3; do assert_eq "$(ls "$OURS/folder")" "$(seq 2)"; done
	rm "$TEST_SCRATCH/folder/2"
	touch -d 2020-01-01 "$TEST_SCRATCH/folder"
	for _ in 1 2 3; do assert_eq "$(ls "$OURS/folder")" 1; done
}

test_a_folder_that_stays_open_sees_changes() {
	fill folder 10
	mount_ours actimeo=2
	assert_eq "$(walk "$OURS/folder")" 10
	assert timeout 30 perl -e 'opendir FOLDER, shift; () = readdir FOLDER;
		open FILE, ">", shift;
		do { select undef, undef, undef, 0.1; rewinddir FOLDER }
			until grep /new/, readdir FOLDER' "$OURS/folder" "$TEST_SCRATCH/folder/new"
}

test_a_listing_is_whole_if_the_kernel_loses_its_copy() {
	fill folder 3000
	ganesha_stop
	defer ganesha_stop
	GANESHA_COOKIE_VERIFIER=true ganesha_start
	mount_ours actimeo=600
	wait_for lists_by_itself "$OURS/folder" 3000
	perl -e 'opendir FOLDER, $ARGV[0]; print scalar(readdir FOLDER), "\n";
		open FILE, ">", $ARGV[1]; opendir AGAIN, $ARGV[0]; closedir AGAIN;
		select undef, undef, undef, 1; # for the copy to be dropped
		print "$_\n" while $_ = readdir FOLDER' "$OURS/folder" "$TEST_SCRATCH/folder/new" >names
	assert_eq "$(grep -x '[0-9]*' names | sort -n)" "$(seq 3000)"
}

test_a_seek_after_a_rewind_goes_back_to_the_new_listing() {
	fill folder 3000
	mount_ours actimeo=600
	wait_for lists_by_itself "$OURS/folder" 3000
	perl -e 'opendir FOLDER, $ARGV[0]; () = readdir FOLDER;
		unlink map "$ARGV[0]/$_", grep $_ % 2, 1 .. 3000;
		rewinddir FOLDER; readdir FOLDER for 1 .. 10; $place = telldir FOLDER;
		@first = readdir FOLDER; seekdir FOLDER, $place; @again = readdir FOLDER;
		print @first + 0, " ", @again + 0' "$OURS/folder" >counts
	assert_eq "$(<counts)" '1492 1492'
}

# walk_twice FILES [COMMAND]...: the command runs between the two.
walk_twice() {
	local before first
	before=$(name_calls)
	assert_eq "$(walk "$OURS/tree")" "$1"
	first=$(($(name_calls) - before))
	assert_le $first $(($1 / 20)) "the first walk's calls"
	"${@:2}"
	assert_eq "$(walk "$OURS/tree")" "$1"
	assert_le "$(name_calls)" $((before + 2 * first)) "the calls after two walks"
}

test_a_second_walk_costs_no_more_than_the_first() {
	local i
	for i in {1..8}; do fill "tree/$i" 400; done
	mount_ours actimeo=600,namecache=600k
	walk_twice 3200
	mount_stat '.cache | .evicted_names > 3200 and .max_bytes == 614400' >/dev/null
	wait_for mount_stat '.cache | .bytes <= .max_bytes' >/dev/null
}

# The names that go are those that the walk comes to next.
test_a_second_walk_of_a_little_too_much_costs_no_more() {
	local i bytes
	for i in {1..3}; do fill "tree/$i" 3000; done
	mount_ours actimeo=600
	assert_eq "$(walk "$OURS/tree")" 9000
	bytes=$(mount_stat .cache.bytes)
	mount_ours actimeo=600,namecache=$((bytes * 98 / 100))
	walk_twice 9000
	mount_stat '.cache.evicted_names > 0' >/dev/null
}

test_a_walk_of_expired_attributes_costs_no_more_than_the_first() {
	fill tree 400
	mount_ours acregmin=2,acregmax=2
	walk_twice 400 pause 2.1
}

test_a_walk_leaves_cached_data_alone() {
	local i reads
	for i in {1..8}; do fill "tree/$i" 400; done
	mkdir -p "$TEST_SCRATCH/deep/down"
	random_file "$TEST_SCRATCH/deep/down/file" 100k
	mount_ours actimeo=600,namecache=256k
	assert_same "$OURS/deep/down/file" "$TEST_SCRATCH/deep/down/file"
	reads=$(calls READ)
	assert_eq "$(walk "$OURS/tree")" 3200
	wait_for mount_stat '.cache | .bytes <= .max_bytes' >/dev/null
	assert_same "$OURS/deep/down/file" "$TEST_SCRATCH/deep/down/file"
	assert_eq "$(calls READ)" "$reads" "the number of READs"
}
