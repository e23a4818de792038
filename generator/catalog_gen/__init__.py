"""An intrinsic catalog code generator for NVIDIA PTX.

Only the names listed in docs/architecture.md are public; the rest may change in any release.
"""
