"""Ledgers written by hand, and synthetic catalogs of any size to fill them."""

import tomllib

from support.errors import succeeded
from support.projects import run, write_overlay

LEDGER = "abi_ledger/abi-v1.toml"
HEADING = "schema = 1\nintrinsic_abi = 1\n"


def entry(number, name, status="active", key=None, result="u32", safe="true"):
    return (
        f'\n[[entry]]\nabi_id = "i{number:04}"\nstatus = "{status}"\ncatalog_id = "{name}"\n'
        f'operation_key = "{key or f"op.{name}"}"\n'
        f'raw_rust_signature = {{ safe = {safe}, arguments = ["u32"], result = "{result}" }}\n'
    )


def write_ledger(root, *entries):
    (root / LEDGER).parent.mkdir(parents=True, exist_ok=True)
    (root / LEDGER).write_text(HEADING + "".join(entries))


def ids(root):
    """Each name's ABI id, in the ledger's order."""
    entries = tomllib.loads((root / LEDGER).read_text(encoding="utf-8-sig")).get("entry", [])
    return {each["catalog_id"]: each["abi_id"] for each in entries}


def write_shard(root, mnemonic, constants, gate="everywhere"):
    """`MNEMONIC.toml`, with the intrinsic `MNEMONIC_s32_byN` for each constant N."""
    (root / "overlay").mkdir(parents=True, exist_ok=True)
    (root / f"overlay/{mnemonic}.toml").write_text(
        f'schema = 1\nfamily = "{mnemonic}_constant"\n\n[[form]]\nopcode = "{mnemonic}.s32"\n'
        f"axes = {{ n = {list(constants)} }}\nproduct_count = {len(constants)}\n"
        'suffix = "_by{n}"\nresult = "s32"\narguments = ["a: s32"]\n'
        f'operands = "result, a, {{n}}"\ngate = "{gate}"\n'
    )


def write_synthetic(root, first_abi_id="i0001", **constants_by_mnemonic):
    """To generate from this, use the fixture `unproved`."""
    for mnemonic, constants in constants_by_mnemonic.items():
        write_shard(root, mnemonic, constants)
    write_overlay(root, [f"{name}.toml" for name in constants_by_mnemonic], first_abi_id)


def generate(root):
    return succeeded(run(root, "generate", "--emit", "tables"))
