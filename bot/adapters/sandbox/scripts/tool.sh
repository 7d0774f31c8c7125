#!/usr/bin/env bash
# Last on PATH, under the names of tools that the worker may lack. Installs the tool on its first use.
set -e
name=${0##*/}
[ "$name" = python ] && exec python3 "$@"
folder=~/.tools/$name

node_package() {
    local pinned
    pinned=$(sed -nE "s/.*\"packageManager\" *: *\"$name@([0-9][0-9a-z.-]*).*/\1/p" package.json)
    if [ "$name" = pnpm ]; then
        case $(head -n 1 pnpm-lock.yaml) in
            *:?5.*) echo "pnpm@${pinned:-7}" ;;
            *:??6.*) echo "pnpm@${pinned:-8}" ;;
            *) echo "pnpm@${pinned:-10}" ;;
        esac
    elif [[ $pinned = [2-9].* ]] || grep -q '^__metadata:' yarn.lock; then
        echo "@yarnpkg/cli-dist@${pinned:-4}"
    else
        echo "yarn@${pinned:-1}"
    fi
}

if [ ! -x "$folder/bin/$name" ]; then
    case $name in
        pnpm | yarn) npm install --global --prefix "$folder" "$(node_package 2> /dev/null)" ;;
        *) python3 -m venv --without-pip "$folder" && python3 -m pip --python "$folder" install --quiet "$name" ;;
    esac >&2
fi
exec "$folder/bin/$name" "$@"
