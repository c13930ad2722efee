PKGS ?= ./...
REPLICAS ?= 3
VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/flotilla/Chart.yaml)
IMAGE ?= flotilla:$(VERSION:v%=%)
RACE = $(shell command -v "$$(go env CC)" >/dev/null && echo -race)
BENCH ?= Canaries|Sync|Commit|Helm|ScaleOut|CacheShare|Capped|Settled$$|Growth|Unrelated
OUT ?= bin/bench

export PATH := $(PATH):$(CURDIR)/bin/tools/bin
# The settings of a release, so that every target shares one compilation of Kubernetes.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath
export RAPID_SEED ?= 1

.PHONY: help build test test-unit test-integration test-node bench chaos mutants lint generate demo sandbox image dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/flotilla
	go build -o bin/flotilla ./cmd/flotilla

test: test-unit test-integration ## Run the unit and integration tests

test-unit: ## Run the tests that need no cluster, with the race detector
	@$(if $(RACE),,echo "No C compiler was found, so these tests run without the race detector.")
	$(if $(RACE),CGO_ENABLED=1) go test -vet=off $(RACE) $$(go list $(PKGS) | grep -v '/flotilla/test/')

# The tests run a binary that Go's test cache knows nothing of, hence -count.
test-integration: ## Run the tests under test/ on the sandbox
	go test -vet=off -count=1 -p 1 -parallel 8 -timeout 30m ./test/...

test-node: ## Test the image and the chart on real containers (Linux and root, or KIND=cluster)
	.ci/install helm busybox traefik $(if $(KIND),,kubelet containerd runc cni ip)
	FLOTILLA_NODE=$(if $(KIND),kind:$(KIND),local) go test -vet=off -count=1 -parallel 8 -p 1 -timeout 20m -v ./test/node ./test/rolloutnode

bench: ## Measure the loads that BENCH matches, with the flags in ARGS, into OUT/performance.md (Linux)
	go test ./test/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 6h -out '$(abspath $(OUT))' $(ARGS)
	go run ./test/bench/report '$(OUT)'

chaos: ## Inject faults into a busy fleet and check the audit log; ARGS='-faults 1000' for more
	go test -vet=off -count=1 -timeout 0 -v ./test/chaos $(ARGS)

mutants: ## Take each protection out of a build, and see that a test catches it
	FLOTILLA_MUTANTS=1 go test -vet=off -count=1 -timeout 0 -v ./test/mutants $(ARGS)

# Cached findings carry absolute paths, so a cache that checkouts share reports one's files in another.
lint: ## Run golangci-lint on PKGS
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' golangci-lint run $(PKGS)

generate: ## Rewrite the generated files
	go generate ./...
	go mod tidy
	go -C examples/sharded-operator mod tidy

demo: ## Release Rollouts on a throwaway cluster while replicas come and go
	go build -o bin/sandbox ./hack/sandbox
	@bin/sandbox -demo

sandbox: ## Keep such a cluster up, with REPLICAS replicas
	go build -o bin/sandbox ./hack/sandbox
	@bin/sandbox -replicas $(REPLICAS)

image: ## Build IMAGE for PLATFORMS into dist/, or push it with PUSH=true
	go run ./hack/dist -version '$(VERSION)' -image '$(IMAGE)' -push=$(or $(PUSH),false) -only-image \
		-platforms '$(or $(PLATFORMS),linux/amd64 linux/arm64)'

dist: ## Build binaries for PLATFORMS, the chart, image archives and checksums into dist/
	rm -rf dist
	go run ./hack/dist -version '$(VERSION)' -image '$(IMAGE)' \
		-platforms '$(or $(PLATFORMS),linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)'
