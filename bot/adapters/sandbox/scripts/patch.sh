# Print the clone's changes as a patch. The clone's own .git is never read: a fresh copy of ours stands in.
set -e
export GIT_DIR=$(mktemp -d) GIT_WORK_TREE=$PWD GIT_CONFIG_NOSYSTEM=1
trap 'rm -rf "$GIT_DIR"' EXIT
cp -R /mab/control/git/. "$GIT_DIR"

# Git would record a repository made inside the clone as a submodule, unless the index has a path below it.
while
    git ls-files -z --others --exclude-standard > "$GIT_DIR/new" 2> /dev/null
    grep -z '/$' "$GIT_DIR/new" > "$GIT_DIR/nested"
do
    while IFS= read -r -d '' folder; do
        git update-index --add --replace --cacheinfo "100644,$(git hash-object -w /dev/null),$folder.mab-absent"
    done < "$GIT_DIR/nested"
done

# As `git add --all`, without walking the tree again.
{ git update-index --add --replace -z --stdin < "$GIT_DIR/new" && git add --update; } 2> "$GIT_DIR/errors" ||
    { cat "$GIT_DIR/errors"; exit 1; }
git diff-index --cached --patch --binary --full-index --no-renames HEAD 2> /dev/null
