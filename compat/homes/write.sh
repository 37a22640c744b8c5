#!/usr/bin/env bash
# Writes a home, a project and a sandbox with the knack on PATH, and packs them as the archive $1.
# TestReleasedHomesOpenWhole says what must be found there. Its tokens open only this sample.
set -euo pipefail
out=$(realpath "$1")
export HOME=/tmp/sample KNACK_HOME=/tmp/sample/.knack KNACK_ADMIN_TOKEN=the-admin-token-of-the-sample
mkdir "$HOME"
cd "$HOME"
knack config set skills.scope layered
knack new by-hand --library -d "Written by a person."
knack pin by-hand

mkdir -p project/.git project/vendor/tidy
printf -- '---\nname: tidy\ndescription: Installed.\n---\nOne.\n\nTwo.\n' >project/vendor/tidy/SKILL.md
(cd project && knack install ./vendor/tidy --client claude-code && knack review tidy --yes)
knack install ./project/vendor/tidy --agent ops

knack new deploy --dir source -d "The first version."
printf 'echo deployed\n' >source/deploy/run.sh
chmod +x source/deploy/run.sh
knack fleet register deploy --path source/deploy
sed -i 's/first version/second version/' source/deploy/SKILL.md
knack fleet sync deploy --path source/deploy
knack fleet enable deploy --all
knack agent add ops --skill-learning --record-turns --authoring auto --sandbox pull
knack agent token ops >token

knack serve --listen 127.0.0.1:7456 >/dev/null &
until curl -fs http://127.0.0.1:7456/healthz; do sleep 0.2; done
call() { curl -fs -H "Authorization: Bearer $(cat token)" -d "$2" "http://127.0.0.1:7456/api/agents/ops/$1"; }
call tools/save_skill '{"name":"idle","description":"Bake a cake.","body":"Bake."}'
knack curator run --agent ops --as-of 2100-01-01
call tools/save_skill '{"name":"learnt","description":"Rotate the logs.","body":"Rotate."}'
call tools/load_skill '{"name":"learnt"}'
for n in 1 2; do call turns '{"message":"Recorded '$n'.","calls":[{"tool":"shell"}],"reply":"Done."}'; done
knack promote learnt --agent ops
knack agent set ops --authoring ask
sleep 1 # for the gateway to hear of it
call tools/save_skill '{"name":"proposed","description":"Water the plants.","body":"Water."}'
KNACK_TOKEN=$(cat token) knack fleet pull --server http://127.0.0.1:7456 --home sandbox
kill $!
wait

tar --exclude=cache --exclude=source --owner=0 --group=0 --numeric-owner -czf "$out" .
rm -r "$HOME"
