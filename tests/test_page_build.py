"""What the build does with a chapter's outputs: findings that no longer hold, and folded cells."""

import re
import subprocess
import sys
from html import unescape

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fourfolds._book.checks import checked


def cell(source, tag, text=None):
    outputs = [new_output("display_data", {"text/markdown": text})] if text else []
    return new_code_cell(source, metadata={"tags": [tag]}, outputs=outputs)


@pytest.mark.parametrize("draft", [0, 1])
def test_a_build_ends_by_listing_every_lapsed_finding(draft, tmp_path, monkeypatch):
    worst = 7.5
    cells = [
        new_markdown_cell("# Title"),
        cell("moved", "at-end"),
        cell("first_half", "hide-input"),
        cell("second_half", "hide-input", checked("It is safe.", check=[worst > 1, worst < 2])),
        cell("working", "hide-cell", checked("- The answer.", check=str(worst) == "`<b>*$1$*")),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), tmp_path / "index.ipynb")
    (tmp_path / "conf.py").write_text('extensions = ["myst_nb", "fourfolds._book.findings"]\nnb_execution_mode = "off"')
    monkeypatch.setenv("FOURFOLDS_DRAFT", str(draft))
    command = [sys.executable, "-m", "sphinx", "-q", tmp_path, tmp_path / "html"]
    build = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    assert build.returncode == 1 - draft
    assert "no longer hold: 2\n\nindex.ipynb\n  It is safe.\n    fails: worst < 2, where worst is 7.5\n" in build.stdout

    page = (tmp_path / "html/index.html").read_text(encoding="utf-8")
    order = re.findall("</?details|first_half|second_half|no longer holds|working|moved", page)
    figure = ["<details", "first_half", "second_half", "</details", "no longer holds"]
    assert order == [*figure, "<details", "no longer holds", "working", "</details", "moved"]
    assert "str(worst) == '`<b>*$1$*'" in unescape(re.sub("<[^>]*>", "", page))
