# What inspect.sh and apply.sh share. It is put before each.
set -eu
umask 022

exists() { [ -e "$1" ] || [ -L "$1" ]; }
is_folder() { [ -d "$1" ] && [ ! -L "$1" ]; }

# with_listed FOLDER COMMAND reads a file list, and runs the command on those of its files
# that are regular files in the folder, with no link on the way.
with_listed() {
	top=$1 action=$2
	set --
	while IFS= read -r line; do
		file=$top/${line#*  }
		case $file/ in */../*) continue ;; esac
		part=$file
		while [ "$part" != "$top" ] && [ ! -L "$part" ]; do part=${part%/*}; done
		if [ "$part" = "$top" ] && [ -f "$file" ]; then set -- "$@" "$file"; fi
	done
	if [ $# -gt 0 ]; then "$action" "$@"; fi
}

# report_kept FOLDER... prints what lies in the folders that changes have made in .knack-sync/kept.
report_kept() {
	for change in "$@"; do
		for folder in "$change"/system/* "$change"/user/*; do
			if is_folder "$folder"; then
				set -- "$folder"/* "$folder"/.[!.]* "$folder"/..?*
			else
				set -- "$folder"
			fi
			for entry in "$@"; do
				if exists "$entry"; then printf '@kept %s\n' "$entry"; fi
			done
		done
	done
}

