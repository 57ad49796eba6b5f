# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # fio expands its own keywords
# The fio engine on one host, against Ganesha.

# shellcheck source=tests/lib/fio.sh
. "${BASH_SOURCE[0]%/*}/../lib/fio.sh"

versions 4.2

versions test_processes_and_threads_write_what_fio_verifies_on_the_server 3 4.2
test_processes_and_threads_write_what_fio_verifies_on_the_server() {
	local files=(--numjobs=2 --size=3m --nrfiles=3 --bs=32k)
	run_fio 0 "${files[@]}" --rw=randwrite --verify=crc32c --iodepth=8 --output-format=json \
		--name=direct --direct=1 --iodepth_batch=4 --iodepth_batch_complete_max=8 \
		--name=threads --thread --fsync=5 --openfiles=2 --verify_async=2 \
		--name=polling --sync=1 --iodepth_batch_complete_min=0 --create_serialize=0 \
		--name=closing --fsync_on_close=1 --create_on_open=1 --file_service_type=sequential
	assert_report '.jobs | length == 8 and all(.write.io_kbytes == 3072 and .read.io_kbytes == 3072)'
	assert_report '.jobs[0] | .write.slat_ns.N == 96 and .write.clat_ns.N == 96'
	assert_report '.jobs[2].sync.total_ios >= 19'
	verify_on_server "${files[@]}" --name=direct --name=threads --name=polling --name=closing
	assert_eq "$(ls)" '' 'what fio made here'
}

test_verification_catches_a_byte_that_changed_on_the_server() {
	local job=(--name=job --filename=file --size=1m --bs=64k --iodepth=4 --verify=crc32c)
	run_fio 0 "${job[@]}" --rw=write
	run_fio 0 "${job[@]}" --rw=read
	change_byte "$TEST_SCRATCH/file" 200000
	run_fio 1 "${job[@]}" --rw=read
	assert_match "$OUTPUT" 'verify failed at file file offset 196608'
	run_fio 1 "${job[@]}" --rw=write --verify_only
	assert_match "$OUTPUT" 'verify failed at file file offset 196608'
}

test_files_are_laid_out_for_reading_and_keep_what_they_hold() {
	echo kept >"$TEST_SCRATCH/old"
	mkdir folder
	run_fio 0 --rw=randread --output-format=json \
		--name=old --filename=old --size=100k \
		--name=new --directory=folder --filename_format='a/$filenum/b' --nrfiles=2 --filesize=8k \
		--name=shared --filename='/dev/null' --numjobs=2 --size=64k --offset_increment=64k \
		--name=colon --filename='a\:b' --size=4k --create_only=1
	assert_report '[.jobs[].read.io_kbytes] == [100, 16, 64, 64, 0]'
	assert_eq "$(sizes_on_server)" \
		'a:b=4096 dev/null=131072 folder/a/0/b=8192 folder/a/1/b=8192 old=102400'
	assert_eq "$(head -n 1 "$TEST_SCRATCH/old")" kept
	assert_ge "$(tr -d '\0' <"$TEST_SCRATCH/dev/null" | wc -c)" 100000 'what is not zero'

	run_fio 0 --output-format=json --name=whole --filename=old --rw=read \
		--name=append --filename='a\:b' --rw=write --size=8k --file_append=1 \
		--name=random --rw=read --nrfiles=5 --filesize=4k-400k --filename_format='random/$filenum'
	assert_report "[.jobs[].read.io_bytes] == [102400, 0, $(cat "$TEST_SCRATCH"/random/* | wc -c)]"
	assert_eq "$(stat -c %s "$TEST_SCRATCH/a:b")" 12288
}

# One file by two names, as if another host had extended it since it was measured.
test_laying_out_never_shrinks_a_file() {
	run_fio 0 --name=job --filename=file:./file --size=3 --bs=1 --rw=write --create_only=1
	assert_eq "$(sizes_on_server)" file=2
}

test_unlink_leaves_no_file_and_readonly_makes_none() {
	run_fio 0 --size=64k --nrfiles=2 --unlink=1 --name=read --rw=read \
		--name=write --rw=write --loops=2 --unlink_each_loop=1
	run_fio 1 --readonly --name=job --size=64k
	assert_match "$OUTPUT" 'cannot open job.0.0: No such file'
	run_fio 1 --name=job --size=64k --rw=write --allow_file_create=0
	assert_eq "$(sizes_on_server)" ''
}

test_a_file_that_is_too_short_fails_the_job() {
	random_file "$TEST_SCRATCH/file" 10000
	run_fio 1 --name=job --filename=file --size=16k --create_on_open=1
	assert_match "$OUTPUT" 'file is too short: it ends before byte 10001'
}

# Each kind of write hears of it at another moment.
test_a_full_export_fails_the_job() {
	# It holds on to the files of earlier tests, and could free them at any time.
	ganesha_stop
	ganesha_start
	resize_export 1m
	run_fio 5 --size=2m --bs=2m --rw=write --create_on_open=1 --name=direct --direct=1 \
		--name=synced --end_fsync=1 --name=closed --name=thread --thread \
		--name=laid --rw=read --create_on_open=0
	assert_match "$OUTPUT" 'io_u error on file direct.0.0: No space'
	assert_match "$OUTPUT" 'cannot sync synced.0.0: No space'
	assert_match "$OUTPUT" 'cannot close closed.0.0: No space'
	assert_match "$OUTPUT" 'cannot lay out laid.0.0: No space'
	assert test ! -s "$TEST_SCRATCH/laid.0.0"

	truncate -s 0 "$TEST_SCRATCH"/*
	run_fio 0 --name=fill --rw=write --bs=64k --fill_device=1 --direct=1
	assert test -s "$TEST_SCRATCH/fill.0.0"
	refute dd if=/dev/zero of="$TEST_SCRATCH/more" bs=128k count=1
}

# The buffers of job k exceed any address space.
test_errors_name_their_cause() {
	mkdir "$TEST_SCRATCH/folder"
	run_fio 11 --size=4k --name=a --rdmanfs_options=proto=tcp,speed=9 \
		--name=b --rdmanfs_target="$TEST_TARGET/absent" \
		--name=c --rdmanfs_options=proto=tcp,port=9 --name=d --filename=folder \
		--name=e --rw=trim --name=f --pre_read=1 --name=g --lockfile=exclusive \
		--name=i --iomem=mmap --name=j --io_submit_mode=offload \
		--name=k --bs=2000m --size=2000m --iodepth=80000 --rw=write --create_on_open=1 \
		--name=h --rw=write --uid=1234 --create_on_open=1 --filename=folder/file
	assert_match "$OUTPUT" "a: unknown option 'speed=9'.*b: .*absent.*c: .*refused.*d: folder is not a regular"
	assert_match "$OUTPUT" 'e: trimming.*f: pre_read.*g: lockfile.*i: iomem.*j: io_submit_mode'
	assert_match "$OUTPUT" 'h: cannot open folder/file: Permission denied'
	assert_match "$OUTPUT" 'k: .*memory'

	assert_status 1 "${FIO[@]}" --ioengine="external:$ENGINE" --name=job --filename="$TEST_TARGET/file"
	assert_match "$OUTPUT" 'give rdmanfs_target=SERVER:/EXPORT'

	sed 's/fio-3\./fio-9./g' "$ENGINE" >other.so
	ENGINE=$PWD/other.so run_fio 1 --name=job --size=4k
	assert_match "$OUTPUT" 'the engine was built for fio-9.*, and this is fio-3'
}
