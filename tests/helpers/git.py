"""Scratch git repositories."""

import shutil

from helpers.tools import REPOSITORY, check, need_program

IDENTITY = "-c", "user.name=Test", "-c", "user.email=test@example.com"


def git(*arguments, cwd="."):
    return check(need_program("git"), *IDENTITY, *arguments, cwd=cwd)


def commit_all(cwd="."):
    git("init", "--quiet", cwd=cwd)
    git("add", "--all", cwd=cwd)
    git("commit", "--quiet", "--message", "Change", cwd=cwd)


def copy_of_speedups(folder):
    """A repository with the native engine's sources, and nothing that was built."""
    ignore = shutil.ignore_patterns("__pycache__", "build", "dist", "*.egg-info")
    shutil.copytree(REPOSITORY / "speedups", folder / "speedups", ignore=ignore)
    commit_all(folder)
    return folder


def copy_of_fbsgen(folder):
    """A repository with what it takes to install the working tree."""
    for name in ("fbsgen", "templates"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, folder)
    commit_all(folder)
    return folder
