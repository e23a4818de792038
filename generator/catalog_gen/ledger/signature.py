"""The raw Rust signature, which the ledger's format makes part of an intrinsic's identity."""

from functools import cache

from catalog_gen.ledger.file import RustSignature
from catalog_gen.model import Signature, Value


def rust_type(value: Value) -> str:
    if value.address and value.address.space.pointer:
        pointee = value.address.pointee
        mutability = "const" if value.address.access == "read" else "mut"
        return f"*{mutability} {pointee.carrier if pointee else 'u8'}"
    carrier = value.type.carrier
    return carrier if value.count is None else f"[{carrier}; {value.count}]"


@cache
def raw_signature(signature: Signature, safe: bool, never_returns: bool) -> RustSignature:
    results = [rust_type(value) for value in signature.results]
    result = results[0] if len(results) == 1 else f"({', '.join(results)})"
    arguments = [rust_type(value) for value in signature.arguments]
    return RustSignature(safe=safe, arguments=arguments, result="!" if never_returns else result)
