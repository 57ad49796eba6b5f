# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rdmanfs cp on trees: what is in the way, what goes wrong, and resuming.

# shellcheck source=tests/lib/copy.sh
. "${BASH_SOURCE[0]%/*}/../lib/copy.sh"

versions 4.2

versions test_a_tree_is_copied_as_cp_does 3 4.2
test_a_tree_is_copied_as_cp_does() {
	make_odd_tree tree
	umask 027
	cp -r --preserve=links tree expected
	copy -r tree "$TEST_TARGET/up"
	copy -R "$TEST_TARGET/up" down
	assert_same_tree expected "$TEST_SCRATCH/up"
	assert_same_tree expected down

	# Again, over all that is there now.
	copy -r tree/. "$TEST_TARGET/up"
	copy -r "$TEST_TARGET/up/." down
	assert_same_tree expected "$TEST_SCRATCH/up"
	assert_same_tree expected down
}

versions test_a_tree_is_kept_on_nfs3_too 3
test_a_tree_is_kept_on_nfs3_too() { assert_keeps_a_tree; }

test_operands_mean_what_they_do_to_cp() {
	local pair
	mkdir -p "$TEST_SCRATCH/a/b" {ours,theirs}/there
	echo 1 >"$TEST_SCRATCH/a/b/file"
	ln -s a "$TEST_SCRATCH/link"
	ln -s nowhere "$TEST_SCRATCH/broken"
	for pair in 'a new' 'a/ new2/' 'a/ there' 'a/. there/' 'a/b/.. new' 'link there' \
		'link/ new3' 'broken there' 'a/b/file there' 'a/b/file name'; do
		cp -r "$TEST_SCRATCH/${pair% *}" "theirs/${pair#* }"
		copy -r "$TEST_TARGET/${pair% *}" "ours/${pair#* }"
		assert_same_tree theirs ours
	done
	copy -r theirs/ "$TEST_TARGET/new/"
	assert_same_tree theirs "$TEST_SCRATCH/new"
	assert_status 1 copy -r theirs/name "$TEST_TARGET/none/"
	assert_status 1 copy -r theirs "$TEST_TARGET/none/deeper"
	assert_status 1 copy -r theirs "$TEST_TARGET/a/b/file"
	assert_eq "$(cat "$TEST_SCRATCH/a/b/file")" 1
	refute test -e "$TEST_SCRATCH/none"
}

test_a_tree_may_be_deeper_than_a_path_is_long() {
	local name i
	printf -v name '%0250d' 0
	mkdir tree
	(cd tree && for i in {1..40}; do mkdir "$name" && cd "$name" && echo "$i" >file; done)
	copy -r tree "$TEST_TARGET"
	copy -r "$TEST_TARGET/tree" down
	assert_eq "$(find down -name file -execdir cat {} + | sort -n)" "$(seq 40)"
}

test_a_directory_is_not_copied_into_itself() {
	mkdir -p "$TEST_SCRATCH/a/b"
	echo 1 >"$TEST_SCRATCH/a/file"
	assert_refuses 'into itself' copy -r "$TEST_TARGET/a" "$TEST_TARGET/a/b"
	assert_refuses 'into itself' copy -r "$TEST_TARGET/a" "$TEST_TARGET"
	# The same folder by two routes
	assert_refuses 'into itself' copy -r "$TEST_SCRATCH/a" "$TEST_TARGET"
	assert_refuses 'into itself' copy -r "$TEST_TARGET/a" "$TEST_SCRATCH/a/b"
	assert_eq "$(cd "$TEST_SCRATCH/a" && find . | sort | xargs)" '. ./b ./b/a ./b/a/b ./b/a/file ./file'
}

test_no_link_in_the_destination_is_followed_in_a_tree() {
	local side
	mkdir -p tree/dir {.,"$TEST_SCRATCH"}/{outside,into}
	echo new | tee tree/{file,dir/file} >tree/dangling
	cp -r tree "$TEST_SCRATCH"
	for side in . "$TEST_SCRATCH"; do
		echo precious >"$side/outside/file"
		ln -s ../outside "$side/into/dir"
		ln -s ../outside/file "$side/into/file"
		ln -s ../outside/none "$side/into/dangling"
	done
	assert_refuses 'into/dir: will not put a directory' copy -r tree/. "$TEST_TARGET/into"
	assert_refuses 'into/dir: will not put a directory' copy -r "$TEST_TARGET/tree/"{dir,file,dangling} into
	for side in . "$TEST_SCRATCH"; do
		assert_eq "$(cat "$side"/outside/* "$side"/into/{file,dangling} | xargs)" 'precious new new'
	done
}

test_a_file_that_is_replaced_keeps_its_links_mode_and_owner() {
	local side
	for side in . "$TEST_SCRATCH"; do
		mkdir "$side/real"
		echo new >"$side/source"
		install -m 604 -o 1234 -g 1235 /dev/null "$side/real/file"
		ln -s real/file "$side/link"
	done
	copy source "$TEST_TARGET/link"
	copy "$TEST_TARGET/source" link
	for side in . "$TEST_SCRATCH"; do
		assert test -L "$side/link"
		assert_eq "$(stat -c '%a %u %g' "$side/real/file") $(<"$side/real/file")" '604 1234 1235 new'
	done
	assert_eq "$(copy "$TEST_TARGET/source" /dev/stdout)" new
}

versions test_a_user_copies_what_is_allowed_and_hears_of_the_rest 3 4.2
test_a_user_copies_what_is_allowed_and_hears_of_the_rest() {
	local user=(as_user 1234 rdmanfs cp -o "$TEST_OPTIONS") flags
	chmod 777 . "$TEST_SCRATCH"
	mkdir -p tree/{locked,sealed/inner}
	random_file tree/sealed/inner/large 1100000
	touch tree/{secret,locked/file,setuid}
	chmod 4755 tree/setuid
	chmod 700 tree/{secret,locked}
	chmod -R a-w tree/sealed
	for flags in -r -rp; do
		assert_status 1 "${user[@]}" $flags tree "$TEST_TARGET/up$flags"
		assert_eq "$(sort <<<"$OUTPUT")" "$(printf 'rdmanfs: tree/%s: Permission denied\n' locked secret)"
		"${user[@]}" $flags "$TEST_TARGET/up$flags" "down$flags"
		"${user[@]}" $flags "$TEST_TARGET/up$flags/." "down$flags"
		assert_same tree/sealed/inner/large "down$flags/sealed/inner/large"
		assert_eq "$(stat -c %a "down$flags"/{setuid,sealed{,/inner{,/large}}} | xargs)" '755 555 555 444'
	done

	echo new >new
	assert_refuses 'large: Permission denied' "${user[@]}" new "$TEST_TARGET/up-r/sealed/inner/large"
	# Where no name can be made, a file is still overwritten.
	install -m 666 /dev/null "$TEST_SCRATCH/up-r/sealed/open"
	"${user[@]}" new "$TEST_TARGET/up-r/sealed/open"
	assert_same new "$TEST_SCRATCH/up-r/sealed/open"
}

test_no_link_makes_a_copy_lose_another_file() {
	chmod 755 .
	mkdir -m 1777 shared
	mkdir "$TEST_SCRATCH"/{farm,real,a,b}
	echo precious | tee victim >"$TEST_SCRATCH/real/file"
	ln -s ../real/file "$TEST_SCRATCH/farm/file"
	assert_refuses 'same file' copy -r "$TEST_TARGET/farm/." "$TEST_TARGET/real"
	ln -s nowhere "$TEST_SCRATCH/victim"
	assert_refuses 'No such file' copy victim "$TEST_TARGET"
	as_user 1234 ln -s ../victim shared/file
	echo new >"$TEST_SCRATCH/b/file"
	assert_refuses 'Permission denied' copy "$TEST_TARGET/b/file" shared
	assert_eq "$(cat victim "$TEST_SCRATCH/real/file" | xargs)" 'precious precious'

	echo old >"$TEST_SCRATCH/a/file"
	mkdir "$TEST_SCRATCH/c" merged
	ln "$TEST_SCRATCH"/{a/file,c/other}
	copy -r "$TEST_TARGET"/{a,b,c}/. merged
	assert_eq "$(cat merged/{file,other} | xargs)" 'new old'
}

test_a_full_disk_spoils_only_what_does_not_fit() {
	mkdir tree small "$TEST_SCRATCH/tree"
	mount -t tmpfs -o size=1m small small
	random_file tree/large 6M
	echo old | tee small/large >"$TEST_SCRATCH/tree/large"
	resize_export $(($(df -k --output=used "$TEST_BACKING" | tail -n 1) + 2048))k
	assert_refuses 'tree/large: No space left' copy -r tree "$TEST_TARGET"
	assert_eq "$(ls -A "$TEST_SCRATCH/tree") $(<"$TEST_SCRATCH/tree/large")" 'large old'
	resize_export "$EXPORT_SIZE"
	copy -r tree "$TEST_TARGET"
	assert_refuses 'small/large: No space left' copy -r "$TEST_TARGET/tree/." small
	assert_eq "$(ls -A small) $(<small/large)" 'large old'
}

lift_limit() { tc qdisc del dev lo root 2>/dev/null || true; }

# start_slowly ARGUMENT...: sets COPIER. It takes seconds for a few MiB.
start_slowly() {
	defer lift_limit
	tc qdisc replace dev lo root tbf rate 40mbit burst 256k limit 1m
	env --default-signal=INT rdmanfs cp -o "$TEST_OPTIONS,uncommitted=4M" "$@" 2>log &
	COPIER=$!
}

# ends_with STATUS
ends_with() {
	local status=0
	lift_limit
	wait "$COPIER" || status=$?
	assert_eq $status "$1" "the status, with '$(<log)',"
}

# has_begun DIR
has_begun() { [ -n "$(find "$1" -name '.rdmanfs-*' -size +1024k)" ]; }

versions test_a_signal_leaves_the_old_file 3 4.2
test_a_signal_leaves_the_old_file() {
	random_file large 100M
	echo old >"$TEST_SCRATCH/large"
	start_slowly large "$TEST_TARGET"
	wait_for has_begun "$TEST_SCRATCH"
	kill -INT $COPIER
	ends_with 130
	assert_eq "$(ls -A "$TEST_SCRATCH") $(<"$TEST_SCRATCH/large")" 'large old'
}

test_resume_finishes_what_a_kill_left() {
	local whole
	make_tree tree 50
	random_file tree/large 100M
	touch tree/.rdmanfs-{mine,0000000000000000-0000000000000000-0-0}
	chmod 555 tree
	start_slowly -r tree "$TEST_TARGET"
	wait_for has_begun "$TEST_SCRATCH"
	kill -KILL $COPIER
	ends_with 137
	refute test -e "$TEST_SCRATCH/tree/large"
	touch "$TEST_SCRATCH/tree/.rdmanfs-0000000000000001-0000000000000001-0-0"
	copy -r --resume tree "$TEST_TARGET"
	assert_same_tree tree "$TEST_SCRATCH/tree"
	assert_eq "$(stat -c %a "$TEST_SCRATCH/tree")" 555

	whole=$(find "$TEST_SCRATCH" -printf '%i %p\n' | sort)
	# The first has to compare, since the check has read the copies.
	copy -r --resume tree "$TEST_TARGET"
	assert_le "$(bytes_sent_by copy -r --resume tree "$TEST_TARGET")" 1000000
	assert_eq "$(find "$TEST_SCRATCH" -printf '%i %p\n' | sort)" "$whole"
}

test_resume_goes_on_with_a_copy_that_has_a_new_name() {
	mkdir -p tree "$TEST_SCRATCH"/{empty,used}
	random_file tree/large 40M
	start_slowly -r tree "$TEST_TARGET/new"
	wait_for has_begun "$TEST_SCRATCH"
	kill -INT $COPIER
	ends_with 130
	refute test -e "$TEST_SCRATCH/new"

	echo small >tree/large
	copy -r --resume tree "$TEST_TARGET/new"
	echo more >tree/more
	copy -r --resume tree "$TEST_TARGET/new"
	assert_same_tree tree "$TEST_SCRATCH/new"

	echo 'of another size' >"$TEST_SCRATCH/used/more"
	copy -r --resume tree "$TEST_TARGET/used"
	copy -r --resume tree "$TEST_TARGET/empty"
	assert_same_tree tree "$TEST_SCRATCH/used/tree"
	assert_same_tree tree "$TEST_SCRATCH/empty/tree"
}

# interrupt_download: leaves a part of "large" in "down", and sets PART.
interrupt_download() {
	start_slowly --resume "$TEST_TARGET/large" down
	wait_for has_begun down
	kill -TERM $COPIER
	ends_with 143
	PART=$(stat -c %i down/.rdmanfs-*)
}

test_resume_goes_on_within_a_file_only_if_that_is_unchanged() {
	mkdir down
	random_file "$TEST_SCRATCH/large" 100M
	interrupt_download
	copy --resume "$TEST_TARGET/large" down
	assert_same "$TEST_SCRATCH/large" down/large
	assert_eq "$(ls -A down) $(stat -c %i down/large)" "large $PART"

	rm down/large
	interrupt_download
	change_secretly "$TEST_SCRATCH/large"
	copy --resume "$TEST_TARGET/large" down
	assert_same "$TEST_SCRATCH/large" down/large
	assert_eq "$(ls -A down)" large
}

# change_secretly FILE...: leaves the size and the time of modification.
change_secretly() {
	local file
	for file; do
		touch -r "$file" stamp
		dd if=/dev/urandom of="$file" bs=16 count=1 conv=notrunc status=none
		touch -mr stamp "$file"
	done
}

versions test_resume_takes_no_wrong_file_for_whole 3 4.2
test_resume_takes_no_wrong_file_for_whole() {
	local flags size
	mkdir tree
	for size in 100 70000 3000000; do
		random_file tree/source$size $size
		random_file tree/copy$size $size
	done
	for flags in -r -rp; do
		copy $flags tree "$TEST_TARGET"
		copy $flags "$TEST_TARGET/tree/." down
		change_secretly tree/source*
		for size in 100 70000 3000000; do
			random_file "$TEST_SCRATCH/tree/copy$size" $size
			touch -r tree/copy$size "$TEST_SCRATCH/tree/copy$size"
		done
		copy $flags --resume tree "$TEST_TARGET"
		copy $flags --resume "$TEST_TARGET/tree/." down
		assert_le "$(bytes_sent_by copy $flags --resume "$TEST_TARGET/tree/." down)" 100000
		assert diff -r tree down
	done
}

test_a_source_that_changes_is_named_unless_it_only_grows() {
	random_file large 40M
	start_slowly large "$TEST_TARGET"
	wait_for has_begun "$TEST_SCRATCH"
	change_secretly large
	ends_with 1
	assert_match "$(<log)" 'large: it changed while'
	assert_eq "$(ls -A "$TEST_SCRATCH")" ''

	start_slowly large "$TEST_TARGET"
	wait_for has_begun "$TEST_SCRATCH"
	echo more >>large
	ends_with 0
	assert_same large "$TEST_SCRATCH/large"
}

test_copies_to_one_name_at_once_do_not_mix() {
	local i copiers=()
	for i in 1 2 3; do random_file $i 5M; done
	for i in 1 2 3; do
		copy $i "$TEST_TARGET/file" &
		copiers+=($!)
	done
	for i in "${copiers[@]}"; do assert wait "$i"; done
	assert_match "$(cksum {1,2,3})" "$(cksum <"$TEST_SCRATCH/file")"
	assert_eq "$(ls -A "$TEST_SCRATCH")" file
}

test_a_tree_has_one_bar() {
	make_tree tree 30
	TERM=xterm script -qec "rdmanfs cp -o $TEST_OPTIONS -r tree $TEST_TARGET" /dev/null >screen
	assert_match "$(<screen)" '\[[# ]+\] +[0-9]+% .* of 30 files'
	assert_same_tree tree "$TEST_SCRATCH/tree"
}
