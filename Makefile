SHELL := bash
.SHELLFLAGS := -euo pipefail -c

# Extra arguments for run and bench, as in: make bench ARGS='ack 1k'
ARGS ?=
# What profile loads the broker with, and for how many seconds it records.
WORKLOAD ?= small
PROFILE_SECONDS ?= 10

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= bin/golangci-lint-$(LINT_VERSION)

.PHONY: help run build test test-race test-clients test-differential lint bench profile

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Build and start the broker
	bin/warren serve $(ARGS)

build: ## Build bin/warren
	go build -o bin/warren ./cmd/warren

test: ## Run the tests that need only Go
	go test ./...

test-race: ## Run them under the race detector (needs a C compiler)
	go test -race ./...

test-clients: ## Run real clients against the broker (needs Java, Maven, Python and Node)
	go test -tags clients -count=1 ./conformance/clients

test-differential: ## Compare Warren with the broker at PEER_URL on random operations
	@: "$${PEER_URL:?set it to the broker to compare with, such as amqp://guest:guest@localhost:5672/%2F}"
	go test -count=1 -timeout 1h ./conformance/differential -seeds 200 -ops 500

lint: $(GOLANGCI_LINT) ## Run golangci-lint, which is built into bin/ on first use
	$(GOLANGCI_LINT) run

bin/golangci-lint-$(LINT_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@

bench: build ## Load-test a fresh broker
	bin/warren bench $(ARGS)

profile: build ## Save cpu.pprof from a broker under load, and print the top functions
	pprof/capture.sh bin/warren $(WORKLOAD) $(PROFILE_SECONDS) cpu.pprof
