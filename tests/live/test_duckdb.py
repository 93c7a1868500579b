"""The way into DuckDB that the manual shows."""
import json
import os
import re
import shutil

import pytest
from harness import ROOT, lineprobe, record, run
from reporting import orchard


@pytest.mark.skipif(not shutil.which("duckdb") and "CI" not in os.environ, reason="Debian 12 has no DuckDB to install")
def test_the_documented_path_into_duckdb(tmp_path):
    (tmp_path / "hits").mkdir()
    for host, rounds in ("web1", 1), ("web2", 3):
        record(tmp_path / "capture", "-g", "pick grams label", command=[orchard().path, rounds, "it's \"ripe\"\n"])
        (tmp_path / "hits" / f"{host}.jsonl").write_text(
            lineprobe("script", "-i", tmp_path / "capture", "--format", "json").stdout)
    page = (ROOT / "Documentation/man/lineprobe-exports.7.md").read_text()
    load, *queries = re.findall(r"```sql\n(.*?)```", page, re.S)
    by_host, by_caller = (json.loads(run("duckdb", "-json", "-c", load + query, cwd=tmp_path).stdout)
                          for query in queries)
    assert by_host == [{"host": "web1", "hits": 4, "heaviest": 100}, {"host": "web2", "hits": 12, "heaviest": 100}]
    assert by_caller == [{"caller": "left", "label": "left", "hits": 12},
                         {"caller": "right", "label": "it's \"ripe\"\n", "hits": 4}]
