"""Reads records; writes the dialect for MLIR itself, as ODS and as IRDL (docs/mlir.md)."""

from catalog_gen.emit import mlir_irdl, mlir_ods
from catalog_gen.emit.source import Files, Source


def emit(source: Source) -> Files:
    return {**mlir_ods.emit(source), **mlir_irdl.emit(source)}
