version: "2"
run:
  build-tags: [manual]
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - lll
    - misspell
    - nilerr
    - unconvert
    - unparam
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    rules:
      # A test's input may be one long line of JSON or TypeScript.
      - path: _test\.go
        linters: [lll]
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
