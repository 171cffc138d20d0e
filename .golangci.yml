version: "2"

run:
  tests: true
  build-tags: [clients, soak, ui]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down this list, never up: each rule names all that its packages may use
      # of this module. A final $ excludes subpackages. Tests may also start a whole broker.
      rules:
        bench:
          files: ["**/bench/**", "!$test"]
          <<: &layer
            list-mode: lax
            deny:
              - pkg: github.com/warrenmq/warren
                desc: imports point down the layers in .golangci.yml
          allow:
            - github.com/warrenmq/warren/bench
            - github.com/warrenmq/warren/frame$
        admin:
          files: ["**/admin/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/admin
            - github.com/warrenmq/warren/pprof
            - github.com/warrenmq/warren/netpoll
            - github.com/warrenmq/warren/shard
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        pprof:
          files: ["**/pprof/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/pprof
            - github.com/warrenmq/warren/netpoll
            - github.com/warrenmq/warren/shard
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        core:
          files: ["**/netpoll/core/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/netpoll
            - github.com/warrenmq/warren/shard
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        session:
          files: ["**/netpoll/session/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/netpoll/session
            - github.com/warrenmq/warren/shard
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/netpoll$
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        shard:
          files: ["**/shard/*.go", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/shard
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        queue:
          files: ["**/shard/queue/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/shard/queue
            - github.com/warrenmq/warren/shard/store
            - github.com/warrenmq/warren/shard/pool
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        store:
          files: ["**/shard/store/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/shard/store
            - github.com/warrenmq/warren/shard/pool
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        topology:
          files: ["**/topology/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/topology
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        dlx:
          files: ["**/dlx/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/dlx
            - github.com/warrenmq/warren/frame
        netpoll:
          files: ["**/netpoll/*.go", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/ring
            - github.com/warrenmq/warren/timerwheel
        message:
          files: ["**/frame/message/**", "!$test"]
          <<: *layer
          allow:
            - github.com/warrenmq/warren/frame$
        leaves:
          files: ["**/frame/*.go", "**/ring/**", "**/timerwheel/**", "**/shard/pool/**", "!$test"]
          <<: *layer
        everywhere:
          files: ["$all"]
          list-mode: lax
          deny:
            - pkg: github.com/warrenmq/warren/conformance
              desc: nothing is above the black-box tests
            - pkg: net/http/pprof
              desc: it publishes profiles on the default mux of any program that embeds a broker
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
