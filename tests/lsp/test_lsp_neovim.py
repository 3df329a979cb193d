"""Real Neovim, set up as the guide says."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from helpers.tools import REPOSITORY, check, find_nvim, need_module


@pytest.mark.slow
def test_a_diagnostic_a_jump_a_rename_and_formatting(write, tmp_path):
    need_module("pygls")
    guide = (REPOSITORY / "docs" / "guides" / "editors.md").read_text()
    write(
        {
            "init.lua": re.search(r"```lua\n(.*?)```", guide, re.DOTALL)[1],
            "my game/.git/HEAD": "",
            "my game/item.fbs": "\n/* é😀 */ table Item {}\n",
            "my game/main.fbs": 'include "item.fbs";\ntable Main{/* é😀 */ item:Itme;}\n',
            "my game/sub/bag.fbs": '\ufeffinclude "../item.fbs"; root_type Item;\r\n',
        }
    )
    home = {
        f"XDG_{kind}_HOME": str(tmp_path)
        for kind in ("CONFIG", "DATA", "STATE", "CACHE")
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    project, script = tmp_path / "my game", Path(__file__).with_name("neovim.lua")
    flags = "--headless", "-n", "-i", "NONE", "-u", tmp_path / "init.lua", "-S", script
    environment = os.environ | home | {"PATH": path}
    output = check(
        find_nvim(), *flags, cwd=project, env=environment, input="", timeout=900
    )
    assert json.loads(output) == {
        "message": "unknown type 'Itme'\nhint: did you mean 'Item'?",
        "marked": "Itme",
        "jump": ["item.fbs", 2, "Item"],
    }
    texts = {f.name: f.read_bytes().decode() for f in project.rglob("*.fbs")}
    assert texts == {
        "item.fbs": "\n/* é😀 */ table Thing {}\n",
        "main.fbs": 'include "item.fbs";\ntable Main {  /* é😀 */\n  item: Thing;\n}\n',
        "bag.fbs": '\ufeffinclude "../item.fbs"; root_type Thing;\r\n',
    }
