import itertools

import pytest
from helpers import packages, tools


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
