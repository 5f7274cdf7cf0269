#include "moved.h"

#include "system.h"

static Path first, second, third;

static bool is_this_machine(const Row *machine) {
  // Containers share the second, and clones of a virtual machine may share the first.
  const char *name = system_host_name(&first);
  const char *boot = system_first_line("/proc/sys/kernel/random/boot_id", &second);
  return text_equal(machine->key, name) &&
         (!*boot || !*machine->value || text_equal(machine->value, boot));
}

// Returns a path by which the launcher can start this program again.
static const char *path_for_launcher(const Process *process, Path *out) {
  const char *path = process_executable(process, out);
  if (!text_equal(path, OWN_FILE)) return path;
  // By this spelling, _launch/cluster.py knows that the descriptor is not the program's own.
  char digits[24];
  size_t descriptor = (size_t)system_open_for_next_program(path);
  return PATH_JOIN(out, "/proc/thread-self/fd/", text_of_number(digits, descriptor));
}

bool launch_again_if_moved(const Table *table, const Process *process) {
  const Row *machine = table->lists[MADE_ON], *pin = table->lists[PIN];
  const Row *launcher = table->lists[LAUNCHER];
  // With that variable, this is the launcher on its way.
  if (!machine || !pin || !launcher || process_variable(process, "_GPU_RUNFILES_MOVED=") ||
      process->is_through_ld_so || is_this_machine(machine)) {
    return true;
  }
  // The last is the job's own. One before it comes from the table's file.
  while (pin->next) pin = pin->next;
  const char *added[] = {
      PATH_JOIN(&first, "_GPU_RUNFILES_MOVED=", path_for_launcher(process, &third)),
      PATH_JOIN(&second, "_GPU_RUNFILES_EXPECTED_PIN=", pin->key),
  };
  process_restart(process, launcher, added, 2);
  return false;
}
