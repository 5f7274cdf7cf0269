"""Finds a Bazel target's files through its runfiles."""

import os

from gpu_runfiles._errors import UserError


class Runfiles:
    """One program's runfiles: a directory or a manifest."""

    def __init__(self, location: str) -> None:
        if os.path.isdir(location):
            self._location = os.path.realpath(location)
            # In a directory, Rlocation of a canonical name only joins the two. Importing the
            # library for that would take longer than all the rest of the launch.
            self._manifest = None
            self._variables = {"RUNFILES_DIR": self._location, "JAVA_RUNFILES": self._location}
        else:
            import runfiles

            folder, name = os.path.split(location)
            self._location = os.path.join(os.path.realpath(folder), name)
            self._manifest = runfiles.CreateManifestBased(self._location)
            self._variables = self._manifest.EnvVars()

    def locate(self, runfile: str) -> str:
        path: str | None = f"{self._location}/{runfile}"
        if self._manifest:
            path = self._manifest.Rlocation(runfile, source_repo="")
        if path is None or not os.path.exists(path):
            raise UserError(
                f"the runfile {runfile} is missing from {self._location}, so the program was not"
                " started. Build the target or unpack its release again, and keep all its runfiles."
            )
        return os.path.abspath(path)

    def announce(self, inherited: dict[str, str]) -> None:
        """Makes the program use these runfiles, and not those of a parent."""
        announced = inherited.get("RUNFILES_DIR")
        if announced and os.path.realpath(announced) == self._location:
            manifest = inherited.get("RUNFILES_MANIFEST_FILE")
            if not manifest or manifest.startswith(announced):
                return
        for name in ("RUNFILES_MANIFEST_FILE", "RUNFILES_MANIFEST_ONLY", "PYTHON_RUNFILES"):
            inherited.pop(name, None)
        for name, value in self._variables.items():
            inherited.pop(name, None)
            if value:
                inherited[name] = value
