version: "2"

run:
  build-tags: [libtorch]

linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, modernize, nilerr, revive, testifylint, unconvert, unparam, usetesting]
  settings:
    errcheck:
      # Closing what was only read, and printing to a writer whose Flush reports the error.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      locale: UK
      ignore-rules: [authorization, normalizer, tokenizer, tokenizers, dialog, color, behavior, realization]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '(defer [\w.]+|Body)\.Close\(\)$|defer os\.RemoveAll'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/erc/erc]
