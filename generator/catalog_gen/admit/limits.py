"""The stated limits on input; docs/shards.md lists them."""

MAX_SHARD_BYTES = 1 << 20
MAX_TEXT_LENGTH = 2_000
MAX_AXES = 32
MAX_VARIANTS_PER_FORM = 200_000
MAX_VARIANTS = 1_000_000
MAX_VECTOR_LENGTH = 128
