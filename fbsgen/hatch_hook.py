"""The hatch entry point. Installed metadata names this module, so it cannot move."""

from fbsgen.project.hatch_hook import hatch_register_build_hook

__all__ = ["hatch_register_build_hook"]
