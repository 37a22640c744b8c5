# Arguments: the home, the folder, whether to check, and the limits on a manifest's bytes, on
# the agent's own skills, and on the bytes of each and of all.
set -eu
umask 022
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

for folder in system/* user/*; do
	if [ -e "$folder" ] || [ -L "$folder" ]; then printf '@has %s\n' "$folder"; fi
done

count=0 size=0
for file in */[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]; do
	[ -f "$file" ] && [ -r "$file" ] && [ $((count += 1)) -le "$5" ] || continue
	document=$(head -c "$6" "./$file" | base64)
	printf '@own %s/' "${file%/*}"
	echo $document
	[ $((size += ${#document})) -le $(($7 * 2)) ] || break
done

if [ "$3" = true ]; then
	each() { find -H system user \( -iname .git -o -name __pycache__ -o -name .DS_Store \) -prune -o "$@" {} + 2>/dev/null || true; }
	each -type f -exec sha256sum
	each -type f -perm -100 -exec printf '@executable %s\n'
	each ! -type f ! -type d -exec printf '@odd %s\n'
fi
echo @end
