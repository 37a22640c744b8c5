version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
    gocyclo:
      # High enough that nobody joins statements to stay under it.
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true # some apply only on other systems
    # The layers of docs/architecture.md. Each may import only those below it.
    depguard:
      rules:
        text:
          list-mode: lax
          files: ["**/internal/text/**", "!$test"]
          deny:
            - &cli {pkg: github.com/knack/knack/internal/cli$, desc: is a higher layer} # without $, also client
            - &clis {pkg: github.com/knack/knack/internal/cli/, desc: is a higher layer}
            - &server {pkg: github.com/knack/knack/internal/server, desc: is a higher layer}
            - &api {pkg: github.com/knack/knack/internal/api, desc: is a higher layer}
            - &app {pkg: github.com/knack/knack/internal/app, desc: is a higher layer}
            - &tools {pkg: github.com/knack/knack/internal/tools, desc: is a higher layer}
            - &fleet {pkg: github.com/knack/knack/internal/fleet, desc: is a higher layer}
            - &learn {pkg: github.com/knack/knack/internal/learn, desc: is a higher layer}
            - &author {pkg: github.com/knack/knack/internal/author, desc: is a higher layer}
            - &install {pkg: github.com/knack/knack/internal/install, desc: is a higher layer}
            - &gate {pkg: github.com/knack/knack/internal/gate, desc: is a higher layer}
            - &catalog {pkg: github.com/knack/knack/internal/catalog, desc: is a higher layer}
            - &shelf {pkg: github.com/knack/knack/internal/shelf, desc: is a higher layer}
            - &client {pkg: github.com/knack/knack/internal/client, desc: is a higher layer}
            - &model {pkg: github.com/knack/knack/internal/model, desc: is a higher layer}
            - &storage {pkg: github.com/knack/knack/internal/storage, desc: is a higher layer}
            - &format {pkg: github.com/knack/knack/internal/format, desc: is a higher layer}
            - &root {pkg: github.com/knack/knack$, desc: is a higher layer}
            - &cobra {pkg: github.com/spf13/cobra, desc: belongs to cli}
            - &sdk {pkg: github.com/modelcontextprotocol, desc: belongs to server/mcpserver}
            - &huma {pkg: github.com/danielgtaylor/huma, desc: belongs to server/gateway}
        format:
          list-mode: lax
          files: ["**/internal/format/**", "${base-path}/skill/**", "${base-path}/scan/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *catalog, *shelf, *client, *model, *storage, *root, *cobra, *sdk, *huma]
          allow:
            - github.com/knack/knack/internal/storage/disk$
            - github.com/knack/knack/internal/storage/lru$
            - github.com/knack/knack/internal/storage/parallel$
        storage:
          list-mode: lax
          files: ["**/internal/storage/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *catalog, *shelf, *client, *model, *root, *cobra, *sdk, *huma]
        model:
          list-mode: lax
          files: ["**/internal/model/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *catalog, *shelf, *client, *root, *cobra, *sdk, *huma]
        client:
          list-mode: lax
          files: ["**/internal/client/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *catalog, *shelf, *root, *cobra, *sdk, *huma]
          allow:
            - github.com/knack/knack/internal/shelf$ # what a client lists is judged from a shelf's entries
        shelf:
          list-mode: lax
          files: ["**/internal/shelf/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *catalog, *root, *cobra, *sdk, *huma]
          allow:
            - github.com/knack/knack/internal/catalog/search$ # each shelf keeps its own search index
            - github.com/knack/knack/internal/catalog$ # the registry tells the catalog of its reviews and assignments
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *gate, *root, *cobra, *sdk, *huma]
        gate:
          list-mode: lax
          files: ["**/internal/gate/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *install, *root, *cobra, *sdk, *huma]
        install:
          list-mode: lax
          files: ["**/internal/install/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *author, *root, *cobra, *sdk, *huma]
        author:
          list-mode: lax
          files: ["**/internal/author/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *learn, *root, *cobra, *sdk, *huma]
          allow:
            - github.com/knack/knack/internal/tools/script$ # it ends all that a client under test has started
        learn:
          list-mode: lax
          files: ["**/internal/learn/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *fleet, *root, *cobra, *sdk, *huma]
        fleet:
          list-mode: lax
          files: ["**/internal/fleet/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *tools, *root, *cobra, *sdk, *huma]
        tools:
          list-mode: lax
          files: ["**/internal/tools/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *app, *root, *cobra, *sdk, *huma]
        app:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny: [*cli, *clis, *server, *api, *root, *cobra, *sdk, *huma]
        api:
          list-mode: lax
          files: ["**/internal/api/**", "!$test"]
          deny: [*cli, *clis, *server, *cobra, *sdk] # a route registers itself with huma, which needs its types
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          deny: [*cli, *clis, *cobra]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: [*sdk, *huma]
        public:
          list-mode: lax
          files: ["${base-path}/*.go", "!$test"]
          deny: [*cli, *clis, *server, *api, *cobra, *sdk, *huma]
        chat:
          list-mode: lax
          files: ["**/internal/cli/chat/*.go", "!$test"]
          deny:
            - pkg: github.com/knack/knack/internal
              desc: chat reaches skills through the public package only
          allow:
            - github.com/knack/knack/internal/model$
            - github.com/knack/knack/internal/text$
    # Only the gate writes shelves, and the tables that its policy governs.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(store\.Store\.Writer|shelf\.Writer|registry\.Mirror\.Writable)$
          msg: every change goes through package gate
        - pattern: ^origin\.(WriteReceipt|WriteAuthorship|SetPin)$
          msg: every change goes through package gate
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^|/)internal/(gate|shelf|storage/store|testkit)/|_test\.go$
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
