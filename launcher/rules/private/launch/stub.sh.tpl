#!/bin/sh
# Finds this target's runfiles, and starts the gpu_runfiles launcher from them.
# Variables start with _gr_ because the program would inherit a change to one that is exported.

# Copies of this file have "python" here for NAME.python, and "child" for sys.executable.
_gr_as=program

# A child that has inherited a working environment needs no launcher.
case $_gr_as:${LD_AUDIT-}:${PYTHONPATH-} in child:*/libgpu_runfiles.so:*/gpu_runfiles/_launch/site*)
  if [ "${_GPU_RUNFILES_PYTHON-}" = "$0" ] && [ -x "${_GPU_RUNFILES_REAL_PYTHON-}" ] &&
    [ -f "${LD_AUDIT##*:}" ] && [ -f "${RUNFILES_DIR-}"/%plan% ] &&
    [ -z "${GPU_RUNFILES_COMMAND-}${GPU_RUNFILES_RUN_UNDER-}" ]; then
    _GPU_RUNFILES_PYTHON_PID=$$ exec "$_GPU_RUNFILES_REAL_PYTHON" "$@"
  fi
esac

_gr_fail() {
  printf 'gpu_runfiles: %s: %s\n' "$0" "$1" >&2
  exit 127
}

# RUNFILES NAME KEY: sets _gr_path from a runfiles directory, or from a manifest by KEY.
_gr_find() {
  _gr_path=
  if [ -d "$1" ]; then
    _gr_path=$1/$2
  elif [ -f "$1" ]; then
    _gr_path=$(command -p grep -F -- "$3 " "$1" | while IFS= read -r _gr_line; do
      case $_gr_line in ("$3 "*) printf %s "${_gr_line#"$3 "}"; break ;; esac
    done)
  fi
  [ -e "$_gr_path" ]
}

_gr_holds_us() {
  _gr_runfiles=$1
  _gr_find "$1" %stub%
}

_gr_choose_runfiles() {
  # Inherited runfiles may be another program's, with another target of this name in them.
  for _gr_place in "${RUNFILES_DIR-}" "${TEST_SRCDIR-}" "${RUNFILES_MANIFEST_FILE-}"; do
    _gr_holds_us "$_gr_place" && [ "$_gr_path" -ef "$0" ] && return
  done
  case $0 in /*) _gr_self=$0 ;; *) _gr_self=$PWD/$0 ;; esac
  while :; do
    for _gr_place in "$_gr_self.runfiles" "$_gr_self.runfiles_manifest" \
      "$_gr_self.runfiles/MANIFEST" "${_gr_self%.runfiles/*}.runfiles" \
      "${_gr_self%.python*}.runfiles"; do
      _gr_holds_us "$_gr_place" && return
    done
    [ -L "$_gr_self" ] && _gr_link=$(command -p readlink "$_gr_self") || break
    case $_gr_link in /*) _gr_self=$_gr_link ;; *) _gr_self=${_gr_self%/*}/$_gr_link ;; esac
  done
  _gr_holds_us "${RUNFILES_DIR-}" || _gr_holds_us "${RUNFILES_MANIFEST_FILE-}"
}

_gr_require() {
  _gr_find "$_gr_runfiles" "$@" || _gr_fail "the runfile $1 is missing from $_gr_runfiles.\
 Build the target or unpack its release again, and keep all its runfiles."
}

_gr_choose_runfiles || _gr_fail "its runfiles can't be found.\
 Keep the .runfiles directory or the manifest beside it, or set RUNFILES_DIR."
_gr_require %launcher%
_gr_launcher=$_gr_path
_gr_path=%host_interpreter%
[ -n "$_gr_path" ] || _gr_require %interpreter%

# Python changes which signals are ignored before any of our code runs.
_gr_ignored=
if [ -r /proc/self/status ]; then
  while read -r _gr_line _gr_ignored && [ "$_gr_line" != SigIgn: ]; do :; done </proc/self/status
fi

exec "$_gr_path" -I -S -X utf8 -c 'import sys; sys.path.insert(0, sys.argv.pop(1)); import start; start.launch()' \
  "$_gr_launcher" "$_gr_as" "$_gr_runfiles" %plan% "$_gr_ignored" "${PATH-}" "${LC_CTYPE+=$LC_CTYPE}" "$@"
