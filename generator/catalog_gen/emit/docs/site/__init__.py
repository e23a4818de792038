"""Reads records and evidence; writes the static site. Its scripts are in shipped/site/.

A page opened from disk may not fetch JSON or import modules, so each data file is a script that
makes one call. index.js has all that a search needs, and a family's file is read when one of its
pages opens.
"""

from catalog_gen.emit.copying import shipped_folder
from catalog_gen.emit.docs.site.listing import listing
from catalog_gen.emit.docs.site.pages import page_rows
from catalog_gen.emit.docs.site.platform import platform_rows
from catalog_gen.emit.source import NOTICE, Files, Source
from catalog_gen.emit.tables.json_text import json_document
from catalog_gen.emit.tables.packed import Packed
from catalog_gen.emit.tables.rows import without_implied
from catalog_gen.emit.templating import Templates

_render = Templates(__file__).render
_FIRST_SCRIPT = "catalog.js"


def emit(source: Source) -> Files:
    written = {record.id for record in source.records}
    # The site of the whole catalog also finds the intrinsics on demand.
    is_whole = all(r.on_demand != (r.id in written) for r in source.catalog.intrinsics)
    shown = source.catalog.intrinsics if is_whole else without_implied(source.records)
    table = Packed(source, shown)
    listings = {name: listing(source, records, written) for name, records in table.families.items()}
    index = json_document(table.index | platform_rows(source, table) | {"listings": listings})
    files = {
        "index.html": _render("index.html.jinja", title=source.catalog.names.python_package),
        **{f"site/site{suffix}": _joined(suffix) for suffix in (".css", ".js")},
        # Browsers read JSON several times as fast as a script's own objects.
        "site/index.js": _call("setCatalog", f"JSON.parse({_string(index)})"),
    }
    for family, records in table.families.items():
        pages = json_document({"family": family, **page_rows(source, records)})
        files[f"site/families/{family}.js"] = _call("addDetails", pages.rstrip())
    return files


def _joined(suffix: str) -> str:
    """All the scripts, or all the styles, so that the browser has one file to fetch."""
    files = shipped_folder("site")
    paths = sorted((p for p in files if p.endswith(suffix)), key=lambda path: path != _FIRST_SCRIPT)
    return "\n".join(files[path] for path in paths)


def _call(function: str, argument: str) -> str:
    return f"// {NOTICE}\n{function}({argument});\n"


def _string(text: str) -> str:
    """A template literal, which keeps the text's lines."""
    return "`" + text.replace("\\", "\\\\").replace("`", "\\`").replace("${", "\\${") + "`"
