"""The append-only ledger of ABI ids."""
