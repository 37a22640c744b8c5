# Arguments: the home, the folder, this change's name, the hash of the manifest that was seen,
# and how many bytes of it that covers.
set -eu
umask 022
cd "$1"
cd "$2"
stage=.knack-sync/stage-$3
trap 'chmod -R u+rwx "$stage" 2>/dev/null || true; rm -rf "$stage" "$stage.tgz"' EXIT

mkdir -p "$stage/old/system" "$stage/old/user" system user || { echo "remove what is in the way there"; exit 1; }
tar -xzmof "$stage.tgz" -C "$stage"
for file in .knack-sync/manifest.json .knack-sync/next.json; do
	[ -f "$file" ] || rm -rf "$file"
done
if [ "$(head -c "$5" .knack-sync/manifest.json 2>/dev/null | sha256sum)" != "$4  -" ]; then
	echo "another sync is changing the sandbox"
	exit 1
fi

# A read-only folder cannot change its parent.
away() {
	if [ -d "$1" ] && [ ! -L "$1" ] && [ ! -w "$1" ]; then chmod u+w "$1"; fi
	if [ -e "$1" ] || [ -L "$1" ]; then mv "$1" "$2/$1"; fi
}
while read -r skill; do away "$skill" "$stage/old"; done <"$stage/remove"
while read -r skill; do
	mkdir -p ".knack-sync/kept/$3/${skill%/*}"
	away "$skill" ".knack-sync/kept/$3"
done <"$stage/aside"
cp "$stage/next.json" "$stage/manifest.json"
mv -f "$stage/next.json" .knack-sync/next.json
while read -r skill; do
	away "$skill" "$stage/old"
	mv "$stage/$skill" "$skill"
done <"$stage/place"
mv -f "$stage/manifest.json" .knack-sync/manifest.json
rm -f .knack-sync/next.json
echo @end
