# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for rdmanfs, rpcbench and mount.rdmanfs. Needs bash-completion.

# _rdmanfs_words WORD...: offers those that begin with $cur.
_rdmanfs_words() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# _rdmanfs_list WORD...: the same for the last item of a comma-separated list.
_rdmanfs_list() {
	local last=${cur##*,} word
	COMPREPLY=()
	for word; do
		[[ $word != "$last"* ]] || COMPREPLY+=("${cur%"$last"}$word")
	done
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
	# bash replaces only what follows the last '='.
	if [[ $cur == *=* && $COMP_WORDBREAKS == *=* ]]; then
		COMPREPLY=("${COMPREPLY[@]#"${cur%=*}="}")
	fi
}

_rdmanfs_options() {
	_rdmanfs_list "$@" vers={3,4.1,4.2} proto={rdma,rdma6,tcp,tcp6} port= \
		mountport= mountproto={tcp,udp} mounthost= sec=sys rsize= wsize= uncommitted= \
		hard soft softerr timeo= retrans= nconnect= remoteports= localports= \
		nordirplus resvport noresvport memreg={auto,window,call,pool} \
		wait={adaptive,event,spin} credits= inline= tos= ack_timeout= \
		failover={safe,any} max_connect=
}

_rdmanfs_mounts() {
	local point type
	COMPREPLY=()
	compopt -o filenames 2>/dev/null
	while read -r _ point type _; do
		[[ $type == fuse.rdmanfs && ${point@E} == "$cur"* ]] && COMPREPLY+=("${point@E}")
	done </proc/self/mounts
}

_rdmanfs_operand() {
	[[ $cur == *:* ]] || _filedir
}

_rdmanfs() {
	local cur prev words cword
	local -A flags=([stat]='--json --prometheus --interval --count' [upgrade]=''
		[doctor]='--json --strict --options'
		[ls]='--all --long --json --options' [cat]=--options
		[cp]='--archive --preserve --recursive --resume --options')
	_init_completion -n := || return

	if ((cword == 1)); then
		_rdmanfs_words "${!flags[@]}" --help --version
	elif [[ $prev == -o || $prev == --options ]]; then
		_rdmanfs_options
	elif [[ $cur == -* ]]; then
		_rdmanfs_words "${flags[${words[1]}]-}" --help
	else
		case ${words[1]} in
		stat | upgrade) _rdmanfs_mounts ;;
		cp) _rdmanfs_operand ;;
		*) _known_hosts_real -- "$cur" ;;
		esac
	fi
}

_rpcbench() {
	local cur prev words cword
	_init_completion -n := || return

	case $cword:$prev in
	1:*) _rdmanfs_words null getattr read write rw rand{read,write,rw} files drill --help --version ;;
	2:files) _rdmanfs_words read create stat --help ;;
	*:-o | *:--options | *:--vs-options) _rdmanfs_options ;;
	*:--write-kind) _rdmanfs_words stable unstable buffered ;;
	*:--fault)
		_rdmanfs_list port-down switch-active flap all-ports-down device-remove \
			disconnect daemon-kill daemon-upgrade command
		;;
	*:--bond) _rdmanfs_words "$(cat /sys/class/net/bonding_masters 2>/dev/null)" ;;
	*:--device) _rdmanfs_words "$(ls /sys/class/infiniband 2>/dev/null)" ;;
	*)
		if [[ $cur == -* ]]; then
			_rdmanfs_words "$("$1" "${words[1]}" --help 2>/dev/null |
				grep -oE -e '--[a-z][a-z-]+' | sort -u)"
		else
			_rdmanfs_operand
		fi
		;;
	esac
}

_mount_rdmanfs() {
	local cur prev words cword
	_init_completion -n := || return

	if [[ $prev == -o ]]; then
		_rdmanfs_options ro rw sync nosuid nodev noexec actimeo= ac{reg,dir}{min,max}= \
			noac nocto lookupcache={all,positive,none} namecache= nolock \
			local_lock={none,all,flock,posix} retry= bg fg sloppy foreground \
			noatime dirsync remount allow_other default_permissions \
			writeback readahead= noopen delegations= workers=
	elif [[ $cur == -* ]]; then
		_rdmanfs_words -o -s -f -n -v -r -w
	elif [[ $cur != *:* ]]; then
		_filedir -d
	fi
}

complete -F _rdmanfs rdmanfs
complete -F _rpcbench rpcbench
complete -F _mount_rdmanfs mount.rdmanfs
