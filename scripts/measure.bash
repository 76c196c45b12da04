# shellcheck shell=bash
# What the benchmarks of whole processes share. It makes the folder $scratch, and removes it at exit.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
command -v valgrind >/dev/null || echo "no valgrind, so no instruction counts"
env time -f %M true >/dev/null 2>&1 || echo "no GNU time, so no memory figures"

# Each of these runs its arguments and prints one figure.
milliseconds() {
    local TIMEFORMAT='%3U %3S'
    for _ in $(seq "${RUNS:-25}"); do
        { time "$@" >/dev/null 2>&1; } 2>&1
    done | awk '{ print 1000 * ($1 + $2) }' | sort -n | head -n 1
}
kibibytes() {
    env time -f %M -o "$scratch/memory" "$@" >/dev/null 2>&1 && cat "$scratch/memory" || echo 0
}
instructions() {
    valgrind --tool=callgrind --callgrind-out-file="$scratch/profile" "$@" >/dev/null 2>&1 &&
        sed -n 's/^summary: //p' "$scratch/profile" || echo 0
}

print_heading() {
    printf '%-28s %7s %9s %8s %14s\n' '' "$1" 'CPU ms' MiB 'M instructions'
}

# measure_row SIZE COMMAND... prints the figures of one command for print_rows.
measure_row() {
    local size=$1
    shift
    "$@" >/dev/null 2>"$scratch/errors" || { cat "$scratch/errors" >&2 && exit 1; }
    echo "$size $(milliseconds "$@") $(kibibytes "$@") $(instructions "$@")"
}

# print_rows LABEL FILE prints the rows, and then how the last compares with the one before.
print_rows() {
    awk -v what="$1" '
        function ratio(now, before) { return before ? sprintf("%.1fx", now / before) : "-" }
        {
            printf "%-28s %7d %9d %8.1f %14.1f\n", what, $1, $2, $3 / 1024, $4 / 1e6
            for (i = 1; i <= 4; i++) { before[i] = last[i]; last[i] = $i }
        }
        END {
            printf "%-28s %7s %9s %8s %14s\n", "  growth", ratio(last[1], before[1]),
                ratio(last[2], before[2]), ratio(last[3], before[3]), ratio(last[4], before[4])
        }' "$2"
}
