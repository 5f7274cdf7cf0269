// Gives the libraries that start with a program the static thread-local storage that they need.
#ifndef GPU_RUNFILES_STATIC_TLS_H
#define GPU_RUNFILES_STATIC_TLS_H

#include "link_map.h"
#include "process.h"

// Call it first. It takes what a restart has added out of the environment again.
void static_tls_start(const Process *process);

// Call it as each such library is mapped. It may start the process again.
void static_tls_reserve(const Process *process, const LinkMap *map);

#endif
