# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# librdmanfs itself. The cases are in tests/data/library/.

versions 3 4.1 4.2

time_limit test_every_size_is_exact 180
test_every_size_is_exact() {
	# Emulation is slow, so there NFSv4 gets a sample of the sizes.
	[[ $TEST_FIXTURE != lab || $TEST_VERS == 3 || -n ${TEST_SOAK-} ]] ||
		export LIBRARY_STRIDE=13
	library-test every_size_is_written_exactly every_size_is_read_exactly \
		large_transfers_are_exact
}

test_a_large_directory_lists_each_name_once() {
	library-test a_large_directory_lists_each_name_once
}

test_names_attributes_and_errors() {
	library-test objects_are_made_moved_and_removed attributes_are_set_and_read \
		calls_carry_their_credentials failures_have_their_errno
}

test_create_with_o_trunc_sets_the_mtime() {
	library-test creating_over_an_empty_file_touches_it
}

test_paths_and_attaching() {
	library-test paths_resolve_through_links attaching_above_finds_the_parent \
		a_failed_attach_names_the_cause
}

test_writes_that_complete_early() {
	library-test a_small_file_costs_one_write small_writes_are_gathered \
		buffered_writes_are_seen_at_once unstable_buffers_come_back_with_a_sync \
		a_sync_reports_no_older_attributes_than_a_write_did detach_commits_open_files
}

versions test_small_rsize_and_wsize 3 4.1
test_small_rsize_and_wsize() {
	TEST_OPTIONS+=,rsize=4096,wsize=4096 library-test large_transfers_are_exact \
		small_writes_are_gathered detach_commits_open_files
}

versions test_whole_files_take_one_compound 4.1 4.2
test_whole_files_take_one_compound() { whole-file-test; }

versions test_rpcgen_stubs_run_unchanged 3
test_rpcgen_stubs_run_unchanged() { library-test rpcgen_stubs_run_unchanged; }
