"""Reads the input models; writes the JSON Schemas with which editors complete overlay/."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from catalog_gen.admit.compact import CompactShardSpec
from catalog_gen.admit.fallbacks.schema import FallbacksSpec
from catalog_gen.admit.shard_schema import OverlaySpec, ShardSpec
from catalog_gen.emit.source import NOTICE, Files, Source


class _ForToml(GenerateJsonSchema):
    """TOML has no null: an optional key is one that may be left out."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        return {key: v for key, v in generated.items() if key != "default" or v is not None}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def emit(source: Source) -> Files:
    return {
        "shard.json": _document("A catalog-gen shard", ShardSpec | CompactShardSpec),
        "fallbacks.json": _document("A catalog-gen file of fallback rules", FallbacksSpec),
        "overlay.json": _document("A catalog-gen overlay.toml", OverlaySpec),
    }


def _document(title: str, model: Any) -> str:
    schema = TypeAdapter(model).json_schema(schema_generator=_ForToml)
    heading = {"$schema": _ForToml.schema_dialect, "$comment": NOTICE}
    return json.dumps({**heading, **schema, "title": title}, indent=1, sort_keys=True) + "\n"
