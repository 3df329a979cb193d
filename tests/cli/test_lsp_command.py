import sys

import pytest


@pytest.mark.any_engine
def test_without_the_extra_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    status, out, err = run("lsp")
    assert (status, out) == (1, "")
    assert "pip install 'fbsgen[lsp]'" in err
