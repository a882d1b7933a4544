# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for rpcrdmactl. Install it as share/bash-completion/completions/rpcrdmactl.

_rpcrdmactl() {
	local current=$2 previous=$3 command='' word
	local -a kind
	local -A options=(
		[status]='--root --watch --interval'
		[top]='--root --interval --count'
		[history]='--root --since'
		[ping]='--port --count --size --timeout --from'
		[doctor]='--root --port --from'
		[explain]=''
		[metrics]='--root'
		[reconnect]='--to --from --tcp --port --timeout'
		[drain]='--timeout'
		[undrain]=''
		[drop]=''
		[selftest]='--timeout --yes'
		[rail]=''
	)
	local -A rail_options=(
		[add]='--from --tcp --port --backup --unsafe-resend'
		[del]='--from --tcp --port'
		[list]='--root'
		[apply]='--dry-run'
	)

	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if [[ -z $command && -n $word && -n ${options[$word]+known} ]]; then
			command=$word
		elif [[ $command == rail && -n $word && -n ${rail_options[$word]+known} ]]; then
			command="rail $word"
			options[$command]=${rail_options[$word]}
		fi
	done

	# Bash makes three words of --root=DIR.
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	COMPREPLY=()
	case $previous in
	--root) kind=(-d) ;;
	--from | --to) kind=(-A hostname) ;;
	--interval | --since | --port | --count | --size | --timeout) return ;;
	*)
		case $command:$current in
		:*) kind=(-W "${!options[*]} --help --version") ;;
		rail:*) kind=(-W "${!rail_options[*]}") ;;
		"$command":-*) kind=(-W "${options[$command]} --json --help") ;;
		ping:* | doctor:* | reconnect:* | drop:* | 'rail add':* | 'rail del':*) kind=(-A hostname) ;;
		drain:* | undrain:*) kind=(-W "$(ls /sys/class/infiniband 2>/dev/null)") ;;
		selftest:*) kind=(-d) ;;
		explain:* | 'rail apply':*) kind=(-f) ;;
		*) return ;;
		esac
		;;
	esac
	mapfile -t COMPREPLY < <(compgen "${kind[@]}" -- "$current")
}

complete -o filenames -F _rpcrdmactl rpcrdmactl
