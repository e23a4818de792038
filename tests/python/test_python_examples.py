"""The examples run as their docstrings say, and print PTX that assembles."""

import subprocess

from support.projects import ROOT
from support.python_languages import assembled, environment, interpreter


def test_the_example_prints_one_native_fp4_conversion(generated, catalog, language, tmp_path):
    script = ROOT / f"examples/{language}/pack_fp4.py"
    arguments = script.read_text().partition("pack_fp4.py")[2].splitlines()[0].split()
    work = tmp_path / "work"
    work.mkdir()
    result = subprocess.run(
        [interpreter(language), script, *arguments],
        cwd=work,
        env=environment(generated("python"), tmp_path),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("cvt.rn.satfinite.e2m1x2.f32") == 1
    assembled(catalog.platform, result.stdout)
    assert not list(work.iterdir())
