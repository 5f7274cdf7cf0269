# Runs clang's steps for several architectures at once, which only some of its releases can do themselves.
# Usage: sh in_parallel.sh JOBS CLANG ARGUMENT...

jobs=$1
shift
if ! "$@" '-###' 2>"$TMPDIR/steps" || grep -q '^[^ ]*: error:' "$TMPDIR/steps"; then exec "$@"; fi
grep '^[^ ]*: warning:' "$TMPDIR/steps" >&2

# clang quotes each word for a shell, but for backticks. An architecture's link follows its compile.
awk '/^ "/ {
  if (/"-triple" "amdgcn/ && match($0, /"-target-cpu" "[^"]*"/)) {
    processor = substr($0, RSTART, RLENGTH)
    if (!(processor in numbers)) numbers[processor] = count++
    script = "device." numbers[processor] % jobs
  } else if ($1 !~ /lld"$/) {
    script = "host"
  }
  gsub(/`/, "\\`")
  print >(ENVIRON["TMPDIR"] "/" script ".sh")
}' jobs="$jobs" "$TMPDIR/steps" || exit

started= status=0
for script in "$TMPDIR"/device.*.sh; do
  sh -e "$script" 2>"$script.said" &
  started="$started $!:${script##*/}"
done
# After the first failure the others would only repeat it.
for each in $started; do
  wait "${each%%:*}"
  ended=$?
  [ "$status" != 0 ] || { cat "$TMPDIR/${each#*:}.said" >&2; status=$ended; }
done
[ "$status" = 0 ] && exec sh -e "$TMPDIR/host.sh"
