"""What may be used as a name in every output language."""

import keyword
import re

from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, quoted

_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_NAME = 200

_RUST_KEYWORDS = """
    abstract become box const crate do dyn enum extern false final fn gen impl let loop macro
    match mod move mut override priv pub ref self static struct super trait true type typeof unsafe
    unsized use virtual where
"""
_CPP_KEYWORDS = """
    alignas alignof and_eq asm auto bitand bitor bool case catch char compl concept consteval
    constexpr constinit decltype default delete double explicit export float friend goto inline int
    long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public
    register requires short signed sizeof switch template this throw typedef typeid typename union
    unsigned using void volatile xor xor_eq
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t
"""
_GENERATED_NAMES = "portable abi_v1 core std lib detail bit_cast"
_RESERVED = frozenset(
    [*keyword.kwlist, *f"{_RUST_KEYWORDS} {_CPP_KEYWORDS} {_GENERATED_NAMES}".split()]
)


def check_name(name: str, what: str, site: Site) -> str:
    if len(name) > _LONGEST_NAME or not _IDENTIFIER.fullmatch(name):
        remedy = "start with a lower-case letter, then use letters, digits and single underscores"
        message = f"{quoted(name)} is not a valid {what}"
        raise CatalogError(Diagnostic("invalid-name", message, remedy, site))
    if name in _RESERVED:
        message = f"the {what} {quoted(name)} is reserved in one of the output languages"
        raise CatalogError(Diagnostic("reserved-name", message, "choose another name", site))
    return name
