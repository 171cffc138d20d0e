SHELL := bash
.SHELLFLAGS := -euo pipefail -c

# Extra arguments for run, bench, profile and dist, as in: make profile ARGS=--web
ARGS ?=
# What bench runs, and where it puts its results.
SUITE ?= suite
RUNS ?= 3
RESULTS ?= results
# What profile loads the broker with, and for how many seconds it records.
WORKLOAD ?= small
PROFILE_SECONDS ?= 10
# How long soak and fuzz go on.
SEEDS ?= 2000
DURATION ?= 20m
FUZZTIME ?= 10m

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= bin/golangci-lint-$(LINT_VERSION)
NFPM_VERSION := v2.48.0

.PHONY: help run build test test-race test-clients test-ui test-differential soak fuzz lint bench profile dist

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

test-ui: ## Run the dashboard in a browser (needs Chromium)
	go test -tags ui -count=1 ./conformance/ui

test-differential: ## Compare Warren with the broker at PEER_URL on random operations
	@: "$${PEER_URL:?set it to the broker to compare with, such as amqp://guest:guest@localhost:5672/%2F}"
	go test -count=1 -timeout 1h ./conformance/differential -seeds 200 -ops 500

soak: ## Run the simulation on SEEDS seeds, then a mixed load on the binary for DURATION
	go test -count=1 -timeout 0 ./netpoll/core -run 'TestSimulation|TestSeedRepeats' -seeds $(SEEDS)
	go test -count=1 -timeout 0 -v -tags soak ./conformance/soak -duration $(DURATION)

fuzz: ## Run each fuzz target for FUZZTIME
	for file in $$(git grep -l '^func Fuzz' '*_test.go'); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x; \
		done; \
	done

lint: $(GOLANGCI_LINT) ## Run golangci-lint, which is built into bin/ on first use
	$(GOLANGCI_LINT) run

bin/golangci-lint-$(LINT_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@

bench: build ## Run the suite on a fresh Warren, beside any PEER_URL (with PEER_PID and PEER_AMQPS), into results/
	mkdir -p $(RESULTS)
	@bin/warren bench $(SUITE) --runs $(RUNS) --url warren $(if $(PEER_URL),--url '$(PEER_URL)') \
		$(if $(PEER_PID),--pid $(PEER_PID)) $(if $(PEER_AMQPS),--amqps '$(PEER_AMQPS)') \
		--save $(RESULTS)/results.json --markdown $(RESULTS)/table.md --chart $(RESULTS)/chart.svg --report $(RESULTS)/report.html $(ARGS)

profile: build ## Profile a broker under load, and save cpu.pprof
	bin/warren bench $(WORKLOAD) --duration $(PROFILE_SECONDS)s --save-profile cpu.pprof $(ARGS)

dist: bin/nfpm-$(NFPM_VERSION) ## Build archives, Debian packages and checksums into dist/
	cmd/warren/packaging/dist.sh $< $(ARGS)

bin/nfpm-$(NFPM_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv bin/nfpm $@
