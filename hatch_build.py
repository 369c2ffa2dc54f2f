"""Compiles the C files of kgstore/loops when the package is built. With no C compiler, Python does their work."""

import os
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension


class CompileLoops(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        flags = [] if os.name == "nt" else ["-O3", "-fopenmp-simd"]
        modules = [
            Extension(f"kgstore.loops._{source.stem}", [str(source)], extra_compile_args=flags, optional=True)
            for source in sorted(Path(self.root, "kgstore", "loops").glob("*.c"))
        ]
        command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
        command.build_temp, command.force = self._folder.name, True
        command.build_lib = self.root if version == "editable" else self._folder.name
        command.ensure_finalized()
        command.run()
        for built in map(Path, command.get_outputs()):
            if built.exists() and version != "editable":
                build_data["force_include"][str(built)] = f"kgstore/loops/{built.name}"
                build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
