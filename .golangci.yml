version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
    - zerologlint
  settings:
    depguard:
      rules:
        public-packages:
          files: ["**/activation/**", "**/contracts/**", "**/conversation/**", "**/internal/{db,dbinfo,sqlconn,sqlerror,tsql}/**", "**/internal/install/**", "**/internal/migration/**", "!$test"]
          deny:
            - pkg: github.com/tablebroker/tablebroker/internal/sandbox
              desc: users' programs must not link the sandbox
            - pkg: github.com/ncruces
              desc: users' programs must not link SQLite
        below-activation:
          files: ["**/contracts/**", "**/conversation/**", "**/internal/db/**", "!$test"]
          deny:
            - pkg: github.com/tablebroker/tablebroker/activation
              desc: imports run from cmd to activation to conversation to internal/db
        below-conversation:
          files: ["**/internal/db/**", "!$test"]
          deny:
            - pkg: github.com/tablebroker/tablebroker/conversation
              desc: imports run from cmd to activation to conversation to internal/db
        without-entra:
          files: ["**/contracts/**", "**/conversation/**", "**/internal/{dbinfo,install,migration,procedure,sqlconn,sqlerror,tsql}/**", "!$test"]
          deny:
            - pkg: github.com/tablebroker/tablebroker/internal/db$
              desc: internal/db links the Azure SDK, which a program that brings its own pool does not need
        sandbox:
          files: ["**/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/tablebroker/tablebroker/sql
              desc: the sandbox knows nothing of the broker
            - pkg: github.com/tablebroker/tablebroker/internal/install
              desc: the sandbox knows nothing of the broker
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only the public packages promise a comment on every exported name.
      - path: (^|/)(internal|cmd|tests|bench)/
        linters: [revive]
        text: "^exported:"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tablebroker/tablebroker]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
