"""Parses a form's typed LLVM intrinsic, which a shard writes as a call."""

import re

from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, did_you_mean, quoted
from catalog_gen.model import Signature, TypedCall

_TYPE = r"(?:<\d+ x \w+>|\w+(?: addrspace\(\d+\))?)"
_PASSED = r"-?\w+(?:\|\w+)*"
_PARAMETER = re.compile(rf"({_TYPE}) ({_PASSED})")
_CALL = re.compile(rf"({_TYPE}) @(llvm\.[\w.]+)\(((?:{_TYPE} {_PASSED}(?:, |(?=\))))*)\)", re.ASCII)


def parse_typed_call(text: str, signature: Signature, site: Site) -> TypedCall:
    if not (match := _CALL.fullmatch(text)):
        message = f"{quoted(text)} is not a call of an LLVM intrinsic"
        remedy = "write it as `i16 @llvm.nvvm.NAME(float hi, float lo)`"
        raise CatalogError(Diagnostic("invalid-typed-call", message, remedy, site))
    parameters = tuple(_PARAMETER.findall(match[3]))
    names = [value.name for value in signature.arguments]
    elements = [text for _, text in parameters if not re.fullmatch(r"-?\d+|true|false", text)]
    for passed in (name for text in elements for name in text.split("|")):
        if passed not in names:
            message = f"{quoted(passed)} is not an argument of the form"
            remedy = did_you_mean(passed, names)
            raise CatalogError(Diagnostic("unknown-operand", message, remedy, site))
    return TypedCall(match[2], match[1], parameters)
