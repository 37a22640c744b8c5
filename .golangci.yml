version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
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
      min-complexity: 22
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true # some apply only on other systems
    # The layers of docs/architecture.md. Each may import only those below it.
    depguard:
      rules:
        base:
          list-mode: lax
          files:
            - "**/internal/{cachefile,disk,fault,flow,header,layout,lru,model,outage,parallel,script,secret,text,watch,words,yamldoc}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/knack/knack
              desc: the base imports only the base
          allow:
            - github.com/knack/knack/internal/disk$
            - github.com/knack/knack/internal/fault$
            - github.com/knack/knack/internal/parallel$
            - github.com/knack/knack/internal/text$
            - github.com/knack/knack/internal/yamldoc$
        format:
          files: ["**/{skill,scan,internal/search,internal/tree,internal/autorun,internal/private,internal/origin}/*.go", "!$test"]
          deny:
            - &shelf {pkg: github.com/knack/knack/internal/shelf, desc: is a higher layer}
            - &source {pkg: github.com/knack/knack/internal/source, desc: is a higher layer}
            - &gate {pkg: github.com/knack/knack/internal/gate, desc: is a higher layer}
            - &install {pkg: github.com/knack/knack/internal/install, desc: is a higher layer}
            - &learn {pkg: github.com/knack/knack/internal/learn, desc: is a higher layer}
            - &curator {pkg: github.com/knack/knack/internal/curator, desc: is a higher layer}
            - &fleet {pkg: github.com/knack/knack/internal/fleet, desc: is a higher layer}
            - &config {pkg: github.com/knack/knack/internal/config, desc: is a higher layer}
            - &catalog {pkg: github.com/knack/knack/internal/catalog, desc: is a higher layer}
            - &client {pkg: github.com/knack/knack/internal/client, desc: is a higher layer}
            - &tools {pkg: github.com/knack/knack/internal/tools, desc: is a higher layer}
            - &author {pkg: github.com/knack/knack/internal/author, desc: is a higher layer}
            - &app {pkg: github.com/knack/knack/internal/app, desc: is a higher layer}
            - &root {pkg: github.com/knack/knack$, desc: is a higher layer}
            - &mcpserver {pkg: github.com/knack/knack/internal/mcpserver, desc: is a surface}
            - &cli {pkg: github.com/knack/knack/internal/cli$, desc: is a surface}
            - &cobra {pkg: github.com/spf13/cobra, desc: belongs to cli}
            - &sdk {pkg: github.com/modelcontextprotocol, desc: belongs to mcpserver}
        storage:
          files: ["**/internal/{shelf,config,store,blob,source,sandbox}/*.go", "!$test"]
          deny: [*gate, *install, *learn, *curator, *fleet, *catalog, *client, *tools, *author, *app, *root, *mcpserver, *cli, *cobra, *sdk]
        rules:
          files: ["**/internal/{catalog,client,gate,registry}/*.go", "!$test"]
          deny: [*source, *install, *learn, *curator, *fleet, *config, *tools, *author, *app, *root, *mcpserver, *cli, *cobra, *sdk]
        manager:
          files: ["**/internal/{install,learn,curator,fleet,delivery}/*.go", "!$test"]
          deny: [*config, *tools, *author, *app, *root, *mcpserver, *cli, *cobra, *sdk]
        services:
          files: ["**/internal/{tools,author}/*.go", "!$test"]
          deny: [*app, *root, *mcpserver, *cli, *cobra, *sdk]
        wiring:
          files: ["**/internal/app/*.go", "!$test"]
          deny: [*root, *mcpserver, *cli, *cobra, *sdk]
        front-door:
          files: ["${base-path}/*.go", "!$test"]
          deny: [*shelf, *mcpserver, *cli, *cobra, *sdk]
        mcp:
          files: ["**/internal/mcpserver/*.go", "!$test"]
          deny: [*shelf, *cli, *cobra]
        api:
          files: ["**/internal/api/*.go", "!**/internal/api/routes.go", "!$test"]
          deny: [*root, *mcpserver, *cli, *cobra, *sdk, {pkg: github.com/danielgtaylor/huma, desc: belongs to gateway}]
        gateway:
          files: ["**/internal/gateway/*.go", "!$test"]
          deny: [*shelf, *cli, *cobra, *sdk]
        console:
          files: ["**/internal/console/*.go", "!$test"]
          deny: [*shelf, *mcpserver, *cli, *cobra, *sdk]
        hook:
          files: ["**/internal/hook/*.go", "!$test"]
          deny: [*shelf, *mcpserver, *cli, *cobra, *sdk]
        chat:
          list-mode: lax
          files: ["**/internal/chat/*.go", "!$test"]
          deny:
            - pkg: github.com/knack/knack/internal
              desc: chat reaches skills through the public package only
          allow:
            - github.com/knack/knack/internal/fault$
            - github.com/knack/knack/internal/model$
            - github.com/knack/knack/internal/text$
        command-line:
          files: ["**/internal/cli/*.go", "!$test"]
          deny: [*shelf, *sdk]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
