# Arguments: the home, the folder, whether to check, and the limits on a manifest's bytes, on
# the agent's own skills, and on the bytes of each and of all.
for tool in base64 find gzip head sha256sum tar; do
	command -v "$tool" >/dev/null || { echo "knack needs $tool in the sandbox"; exit 1; }
done
cd "$1"
mkdir -p "$2/.knack-sync"
cd "$2"

# A change whose connection was lost may still be running. Without its stage it can do no more.
for stage in .knack-sync/stage-*; do
	if [ -e "$stage" ]; then mv "$stage" ".knack-sync/gone-${stage##*/}"; fi
done
rm -rf .knack-sync/gone-* 2>/dev/null || true

for name in manifest next; do
	file=.knack-sync/$name.json
	[ -f "$file" ] || continue
	[ -r "$file" ] || { echo "cannot read $file"; exit 1; }
	echo "@$name" $(head -c "$4" "$file" | base64)
done

# hash_files PATH... prints the hash of each file at or below the paths, and which of them are executable.
hash_files() {
	find "$@" \( -iname .git -o -name __pycache__ -o -name .DS_Store \) -prune -o \
		-type f -exec sha256sum {} + -perm -100 -exec printf '@executable %s\n' {} + 2>/dev/null || true
}

for folder in system/* user/*; do
	exists "$folder" || continue
	printf '@has %s\n' "$folder"

	list=.knack-sync/files/$folder header=
	if [ -f "$list" ] && [ -r "$list" ]; then IFS= read -r header <"$list" || true; fi
	if [ -n "$header" ]; then printf '@list %s/%s\n' "$folder" "$header"; fi

	[ "$3" = true ] && is_folder "$folder" || continue
	if [ -n "$header" ]; then with_listed "$folder" hash_files <"$list"; else hash_files "$folder"; fi
done
report_kept .knack-sync/kept/*

count=0 size=0
for file in */[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]; do
	[ -f "$file" ] && [ -r "$file" ] && [ $((count += 1)) -le "$5" ] || continue
	document=$(head -c "$6" "./$file" | base64)
	printf '@own %s/' "${file%/*}"
	echo $document
	[ $((size += ${#document})) -le $(($7 * 2)) ] || break
done
echo @end
