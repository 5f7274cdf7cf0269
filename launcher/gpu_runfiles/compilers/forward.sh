#!/bin/sh
# Stands on PATH for a compiler or a build tool. Each has a folder here with a link to this file, so
# that one which nobody has is not found. A link to nvcc itself would make it lose its root.
_gr_name=${0##*/}
_gr_lines="
${_GPU_RUNFILES_COMPILERS-}
"
_gr_rest=${_gr_lines#*"
$_gr_name="}
if [ "$_gr_rest" != "$_gr_lines" ]; then
  exec "${_gr_rest%%"
"*}" "$@"
fi
printf 'gpu_runfiles: refused %s: %s\n' "$_gr_name" "it is not in this program's pinned SDK.\
 Add its package to the SDK or its wheel to the program, or name it in allow_host." >&2
exit 127
