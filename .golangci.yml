version: "2"

run:
  timeout: 20m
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
        election:
          files: ["${base-path}/election/**", "!$test"]
          deny:
            - pkg: github.com/flotilla-dev/flotilla/shard
              desc: election knows nothing of slots
        library:
          files: ["${base-path}/election/**", "${base-path}/shard/**", "!$test"]
          deny:
            - pkg: github.com/flotilla-dev/flotilla/controllers
              desc: the library knows nothing of any controller
            - pkg: github.com/flotilla-dev/flotilla/api
              desc: the library knows nothing of any controller's kinds
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - pkg: github.com/flotilla-dev/flotilla/controllers
              desc: types depend on no behaviour
            - pkg: github.com/flotilla-dev/flotilla/shard
              desc: types depend on no behaviour
        controllers:
          files: ["${base-path}/controllers/**"]
          # A trailing $ matches the package alone, and not its internal ones.
          deny:
            - pkg: github.com/flotilla-dev/flotilla/election
              desc: a controller never sees a Lease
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
