"""What an installation names, and the version."""

import pkgutil

import pytest
import tomllib
from helpers.tools import REPOSITORY, need_module

import fbsgen

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


def test_version(run):
    assert run("--version") == (0, f"fbsgen {fbsgen.__version__}\n", "")


def test_the_name_in_installed_scripts_runs_the_command_line(capsys):
    with pytest.raises(SystemExit):
        pkgutil.resolve_name(PROJECT["scripts"]["fbsgen"])(["--help"])
    assert capsys.readouterr().out.startswith("usage: fbsgen")


def test_the_name_in_installed_metadata_registers_the_hatch_hook():
    need_module("hatchling")
    plugin = pkgutil.resolve_name(PROJECT["entry-points"]["hatch"]["fbsgen"])
    assert plugin.hatch_register_build_hook().PLUGIN_NAME == "fbsgen"
