"""Puts `fbsgen/support` into the distribution, so that git holds only one copy of it."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SupportHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root, package = Path(self.root), Path("fbsgen_runtime", "fbs_support")
        if (root / "PKG-INFO").exists():
            # This is an unpacked sdist, which has the support in `src` already.
            return
        if version == "editable":
            raise ValueError(
                "fbsgen-runtime holds a copy of fbsgen/support, so it cannot be"
                " editable: install it without -e"
            )
        if self.target_name == "sdist":
            package = "src" / package
        support = root.parent / "fbsgen" / "support"
        for path in support.rglob("*.py"):
            target = package / path.relative_to(support)
            build_data["force_include"][str(path)] = target.as_posix()
