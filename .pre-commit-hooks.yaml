- id: catalog-gen-check
  name: generated output is up to date
  entry: catalog-gen check
  language: python
  pass_filenames: false
  always_run: true

- id: catalog-gen-check-abi-history
  name: the ABI ledger has only grown
  entry: catalog-gen check-abi-history --merge-base
  # Give your release branch instead, and ids that it lacks stay free to change.
  args: [--base-ref, HEAD]
  language: python
  pass_filenames: false
  always_run: true
