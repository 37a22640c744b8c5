# Arguments: the home, the folder, this change's name, the hash of the manifest that was seen,
# and how many bytes of it that covers.
cd "$1"
cd "$2"
name=$3
stage=.knack-sync/stage-$name
kept=.knack-sync/kept/$name
lists=.knack-sync/files
newline='
'

clean_up() {
	chmod -R u+rwx "$stage" 2>/dev/null || true
	rm -rf "$stage" "$stage.tgz"
	rmdir "$kept/system" "$kept/user" "$kept" .knack-sync/kept 2>/dev/null || true
}
trap clean_up EXIT

mkdir -p "$stage" "$lists/system" "$lists/user" system user || { echo "remove what is in the way there"; exit 1; }
tar -xzmof "$stage.tgz" -C "$stage"
for file in .knack-sync/manifest.json .knack-sync/next.json; do
	[ -f "$file" ] || rm -rf "$file"
done
if [ "$(head -c "$5" .knack-sync/manifest.json 2>/dev/null | sha256sum)" != "$4  -" ]; then
	echo "another sync is changing the sandbox"
	exit 1
fi

# away moves $skill to the kept folder, so that a change that is cut off has destroyed nothing.
away() {
	exists "$skill" || return 0
	[ -d "$kept/${skill%/*}" ] || mkdir -p "$kept/${skill%/*}" || { echo "remove what is in the way there"; exit 1; }
	# A read-only folder cannot change its parent.
	if is_folder "$skill" && [ ! -w "$skill" ]; then chmod u+w "$skill"; fi
	# The path leads through the stage, so this fails once a later sync has taken the stage away.
	mv "$skill" "$stage/../kept/$name/$skill"
}

# install_list FOLDER takes the file list of $skill from a folder in the stage.
install_list() {
	if [ -d "$lists/$skill" ]; then rm -rf "${lists:?}/$skill"; fi
	mv -f "$stage/$1/$skill" "$lists/$skill"
}

# read_list sets $list to the files that knack has delivered as $skill or is about to, or to nothing if it is not known.
read_list() {
	list=
	if is_folder "$skill" && [ -f "$lists/$skill" ] && [ -s "$lists/$skill" ]; then
		list=$(cat "$lists/$skill" "$stage/new/$skill" 2>/dev/null || true)$newline
	fi
}

list_has() { case $list in *"$1"*) true ;; *) false ;; esac }

# delete_unchanged FILE... deletes those that are exactly as $list has them.
delete_unchanged() {
	sha256sum "$@" | {
		set --
		while IFS= read -r line; do
			if list_has "$newline${line%%  *}  ${line#*  ./}$newline"; then set -- "$@" "${line#*  }"; fi
		done
		rm -f "$@" || { find . -type d ! -perm -200 -exec chmod u+w {} + && rm -f "$@"; }
	}
}

# carry PREFIX LIVE moves what the agent has added in one folder of the old skill to the new skill,
# if LIVE says that the new skill has that folder. Then it removes the folder wherever it is empty.
carry() {
	for entry in "$old/$1"* "$old/$1".[!.]* "$old/$1"..?*; do
		exists "$entry" || continue
		file=${entry#"$old/"}
		if is_folder "$entry" && list_has "  $file/"; then
			if $2 && { is_folder "$skill/$file" || mkdir "$skill/$file"; }; then
				carry "$file/" true
			else
				carry "$file/" false
			fi
		elif $2 && ! list_has "  $file$newline" && ! exists "$skill/$file"; then
			mv -n "$entry" "$skill/$file"
		fi
	done
	if $2; then rmdir "$old/$1" "$skill/$1"; else rmdir "$old/$1"; fi
}

# sort_out LIVE leaves in the kept folder only what the agent wrote and the new skill cannot hold.
# It never fails a sync: what it cannot move or delete stays kept.
sort_out() {
	old=$kept/$skill
	[ -n "$list" ] && is_folder "$old" || return 0
	printf '%s' "$list" | (cd "$old" && with_listed . delete_unchanged) 2>/dev/null || true
	carry "" "$1" 2>/dev/null || true
}

while read -r skill; do install_list held; done <"$stage/relist"
while read -r skill; do
	read_list
	away
	rm -rf "${lists:?}/$skill"
	sort_out false
done <"$stage/remove"
while read -r skill; do away; done <"$stage/aside"

cp "$stage/next.json" "$stage/manifest.json"
mv -f "$stage/next.json" .knack-sync/next.json
while read -r skill; do
	read_list
	away
	mv "$stage/$skill" "$skill"
	install_list new
	sort_out true
done <"$stage/place"
mv -f "$stage/manifest.json" .knack-sync/manifest.json
rm -f .knack-sync/next.json

report_kept "$kept"
echo @end
