# A container's first process. It ends the container when the command ends, when the engine's limits bite,
# or when standard input closes, which is how the worker stops it and what happens if the worker dies.
name_limit() {
    local file event count
    for file in /sys/fs/cgroup/{memory.events,memory/memory.oom_control,pids.events,pids/pids.events}; do
        [ -r "$file" ] && while read -r event count; do
            case $event:$count in
                oom_kill:[1-9]*) echo "limit: memory" >&2; exit 137 ;;
                max:[1-9]*) [[ $file = *pids* ]] && { echo "limit: processes" >&2; exit 137; } ;;
            esac
        done < "$file"
    done
}

printf .
read -r || exit
bash --norc /mab/control/launch &
while kill -0 $! 2> /dev/null; do
    name_limit
    read -r -t 0.05
    [ $? = 1 ] && exit 137
done
name_limit
wait $!
