PKGS ?= ./...
export CGO_ENABLED := 0
export RAPID_SEED ?= 1

.PHONY: help build test test-unit test-integration lint generate demo sandbox

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/flotilla
	go build -o bin/flotilla ./cmd/flotilla

test: test-unit test-integration ## Run the unit and integration tests

test-unit: ## Run the tests that need no cluster, with the race detector
	CGO_ENABLED=1 go test -race $$(go list $(PKGS) | grep -v '/flotilla/test/')

# The tests run a binary that Go's test cache knows nothing of, hence -count.
test-integration: ## Run the tests under test/ on the sandbox
	go test -count=1 -p 1 -parallel 8 -timeout 30m ./test/...

lint: ## Run golangci-lint on PKGS
	golangci-lint run $(PKGS)

generate: ## Rewrite the generated files
	go generate ./...
