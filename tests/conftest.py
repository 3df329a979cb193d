import gc
import itertools
import os
import tempfile

import pytest
from helpers import packages, tools
from helpers.skips import pytest_terminal_summary  # noqa: F401

# Folders and files whose subject does not depend on the engine, or that pick their own.
ANY_ENGINE = {
    "cache",
    "compiler",
    "lsp",
    "native",
    "test_backups.py",
    "test_breaking_versions.py",
    "test_build_steps.py",
    "test_careful_writing.py",
    "test_choosing_schemas.py",
    "test_config.py",
    "test_depfile_names.py",
    "test_descriptors.py",
    "test_environments.py",
    "test_export.py",
    "test_finding_formats.py",
    "test_flatc_drop_in.py",
    "test_flatc_idle_flags.py",
    "test_flatc_mode.py",
    "test_flatc_same_bytes.py",
    "test_flatc_support.py",
    "test_fmt.py",
    "test_formatters.py",
    "test_git_hooks.py",
    "test_grpc_bad_messages.py",
    "test_hatch_hook.py",
    "test_layers.py",
    "test_linked_folders.py",
    "test_lint.py",
    "test_lint_includes.py",
    "test_lsp_command.py",
    "test_make_native.py",
    "test_ownership.py",
    "test_ownership_property.py",
    "test_pytest_plugin.py",
    "test_reference_page.py",
    "test_shared_types.py",
    "test_signals_and_locks.py",
    "test_skips.py",
    "test_speedups_installed.py",
    "test_stdio.py",
    "test_waivers.py",
}


def pytest_itemcollected(item):
    if ANY_ENGINE & {item.path.parent.name, item.path.name}:
        item.add_marker(pytest.mark.any_engine)
    if item.path.parent.name == "integration" or "corpus" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        # Each test starts with an empty cache, and never touches the user's.
        patch.setenv("FBSGEN_CACHE_DIR", os.path.join(folder, "cache"))
        # An environment that a test makes for itself may lack the engine that is forced.
        if item.get_closest_marker("any_engine"):
            patch.delenv("FBSGEN_ENGINE", raising=False)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_forbidden_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_forbidden_skip((yield))


def _fail_forbidden_skip(report):
    """Where CI has the corpus too, a test has no excuse, however it skips."""
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and tools.requires_all() and tools.has_corpus():
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def unsanitized_programs():
    """Under `make sanitize`, the programs that tests start run as usual.

    A sanitizer would slow down compilers and mypy, and cannot start in limited memory.
    """
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        for name in ("LD_PRELOAD", "PYTHONMALLOC", "PYTHONPATH"):
            os.environ.pop(name, None)


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """Hides what earlier files left from the garbage collector.

    They leave a thousand imported packages, and each collection would take seconds.
    """
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def flatc():
    return tools.find_flatc()


@pytest.fixture(scope="session")
def corpus():
    return tools.find_corpus()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a scratch folder, which is also the working directory."""
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    return write_files


@pytest.fixture
def load(tmp_path):
    """Generates one schema, given as text, and imports its module."""
    numbers = itertools.count()

    def load_text(text):
        folder = tmp_path / f"schema{next(numbers)}"
        folder.mkdir()
        (folder / "main.fbs").write_text(text, encoding="utf-8")
        return packages.Generated(folder / "main.fbs", folder).main

    return load_text


@pytest.fixture
def run(capsys):
    """Runs the command line in this process: (status, stdout, stderr)."""
    from fbsgen.cli import main

    def run_command(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run_command
