version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        everywhere:
          list-mode: lax
          allow: [github.com/argoproj/notifications-engine]
          deny:
            - pkg: k8s.io/kubernetes
              desc: it breaks `go list -m all` for everyone who imports us
            - pkg: github.com/argoproj
              desc: it pulls in k8s.io/kubernetes
            - pkg: sigs.k8s.io/controller-runtime/pkg/manager
              desc: package shard runs the controllers
        # Imports run one way: cmd, controllers, internal, shard, election. These rules go from the bottom up.
        leaves:
          files:
            - ${base-path}/election/**
            - ${base-path}/metrics/*.go
            - ${base-path}/api/instance/**
            - ${base-path}/internal/limit/*.go
            - ${base-path}/internal/quantity/**
            - "!$test"
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/, desc: this package stands on nothing else of ours}
        monitoring:
          files: ["${base-path}/metrics/monitoring/**", "!$test"]
          list-mode: lax
          allow: [github.com/flotilla-dev/flotilla/metrics$]
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/, desc: it is generated from the definitions alone}
        api:
          files: ["${base-path}/api/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/flotilla-dev/flotilla/api/
            - github.com/flotilla-dev/flotilla/internal/lenient
            - github.com/flotilla-dev/flotilla/internal/quantity
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/, desc: types depend on no behaviour}
        shard:
          files: ["${base-path}/shard/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/flotilla-dev/flotilla/election
            - github.com/flotilla-dev/flotilla/internal/limit
            - github.com/flotilla-dev/flotilla/internal/quantity
            - github.com/flotilla-dev/flotilla/metrics$
            - github.com/flotilla-dev/flotilla/shard/
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/, desc: the library knows nothing of any controller or its kinds}
        internal:
          files: ["${base-path}/internal/**"]
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/controllers, desc: only cmd/flotilla knows the controllers}
        shared:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/election, desc: only shard and the command line see Leases}
            - {pkg: github.com/flotilla-dev/flotilla/internal/cli, desc: what controllers share does not depend on commands}
        product:
          files:
            - $all
            - "!$test"
            - "!${base-path}/test/**"
            - "!${base-path}/hack/sandbox/**"
          deny:
            - {pkg: github.com/flotilla-dev/flotilla/test/testbed, desc: it is for tests and the sandbox}
        controllers:
          files: ["${base-path}/controllers/**"]
          # A trailing $ matches the package alone, and not its internal ones.
          deny:
            - pkg: github.com/flotilla-dev/flotilla/election
              desc: a controller never sees a Lease
            - pkg: github.com/flotilla-dev/flotilla/internal/cli
              desc: a controller does not depend on commands
            - pkg: github.com/flotilla-dev/flotilla/controllers/analysis$
              desc: &apart controllers meet through API objects only
            - {pkg: github.com/flotilla-dev/flotilla/controllers/application$, desc: *apart}
            - {pkg: github.com/flotilla-dev/flotilla/controllers/composition$, desc: *apart}
            - {pkg: github.com/flotilla-dev/flotilla/controllers/deploymentconfig$, desc: *apart}
            - {pkg: github.com/flotilla-dev/flotilla/controllers/experiment$, desc: *apart}
            - {pkg: github.com/flotilla-dev/flotilla/controllers/imagestream$, desc: *apart}
            - {pkg: github.com/flotilla-dev/flotilla/controllers/rollout$, desc: *apart}
    govet:
      enable: [nilness]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: lax
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/flotilla-dev/flotilla]
