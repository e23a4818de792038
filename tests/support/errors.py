"""Reads the diagnostics that a command printed."""

import re


def errors(result, status=1):
    """Each diagnostic as (rule, site, ...), in order, from a command that exited with `status`."""
    assert result.exit_code == status, result.output
    found = []
    for block in re.split(r"(?m)^(?=error\[)", result.stderr)[1:]:
        assert re.search(r"(?m)^  help: \S", block), block
        rule = re.match(r"error\[([\w-]+)\]", block)[1]
        found.append((rule, *re.findall(r"(?m)^  --> (.*)", block)))
    return found


def rules(result, status=1):
    return [rule for rule, *_ in errors(result, status)]


def succeeded(result):
    """The standard output of a command that must have exited with 0."""
    assert result.exit_code == 0, result.output
    return result.stdout


def line_of(path, text):
    """The number of the first line of `path` that holds `text`."""
    content = path.read_text()
    return content.count("\n", 0, content.index(text)) + 1
