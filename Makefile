export CGO_ENABLED := 0

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST      ?= dist
# Where a release's image and charts go, such as registry.example.com/team.
REGISTRY  ?=

LDFLAGS  := -X github.com/landfall-project/landfall/internal/version.version=$(VERSION)
COMMANDS := ./cmd/landfall ./cmd/kubectl-placement
SANDBOX  := bin/sandbox
IMAGE    := $(if $(REGISTRY),$(REGISTRY)/)landfall
# A tag cannot hold the "+" of a version with build metadata.
TAG      := $(subst +,-,$(VERSION))
CHARTS   := $(notdir $(wildcard charts/*))
# Helm takes a semantic version with no "v".
CHART_VERSION := $(VERSION:v%=%)
# Pinned programs that tests run, such as helm. They are built before the tests' clock starts.
TEST_TOOLS := helm promtool apidiff registry

# The packages whose tests start servers, or build or run other programs. The other packages' are the unit tests.
NOT_UNIT := ./test/... ./internal/sandbox/... ./config/alerts

# These targets have just built the commands, so the sandbox need not.
test test-rest up demo soak bench: export LANDFALL_BIN := $(CURDIR)/bin

# A newcomer's commands compile for build time. Landfall takes the servers' flags, and so shares packages with them.
demo up down: export LANDFALL_QUICK_BUILD := 1
demo up down: COMPILE := '-gcflags=all=-l -dwarf=false -c=1'
demo up down: export GOGC ?= 400

.PHONY: help build generate lint apidiff servers test test-unit test-rest up down demo soak bench dist image charts publish $(SANDBOX)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/landfall and bin/kubectl-placement
	go build $(COMPILE) -ldflags "$(LDFLAGS)" -o bin/ $(COMMANDS)

# Built and not run with go run, which would not pass SIGTERM on.
$(SANDBOX):
	@go build $(COMPILE) -o $@ ./internal/sandbox/cmd/sandbox

# The sandbox imports the APIs, which do not compile until this has run.
generate: ## Generate deep-copy code and schemas from apis/, and the charts and config/hub from internal/manifests
	tool=$$(go -C tools/generate tool -n controller-gen) && \
		"$$tool" object crd paths=./apis/... paths=./internal/apis/... output:crd:dir=config/crds
	go run ./internal/manifests/cmd/generate

lint: $(SANDBOX) ## Run the linters
	tool=$$($(SANDBOX) tool golangci-lint) && "$$tool" run $(ARGS) $(if $(ARGS),,&& cd tools/image && "$$tool" run)

apidiff: $(SANDBOX) ## Check that the exported Go packages are compatible with every release
	@$(SANDBOX) apidiff

servers: $(SANDBOX) ## Get kcp and Kubernetes, unless KCP_BINARY and KUBEBUILDER_ASSETS supply them
	@$(SANDBOX) servers

test: test-unit test-rest ## Run all tests, unit and end to end

test-unit: ## Run the tests that need no server; RACE=1 adds the race detector, which needs a C compiler
	@GOGC=400 $(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) $(ARGS) $(filter-out $(shell go list $(NOT_UNIT)),$(shell go list ./...))

# The linker, kubectl and the plugin run briefly and often, and would spend much of that time collecting garbage.
test-rest: build $(SANDBOX) ## Run the other tests, on real servers
	@$(SANDBOX) servers $(TEST_TOOLS)
	@$(SANDBOX) releases
	GOGC=400 go test -count=1 -p 3 -timeout 30m $(NOT_UNIT)

up: build $(SANDBOX) ## Start the sandbox in the background, in .sandbox/
	@$(SANDBOX) up $(ARGS)

down: $(SANDBOX) ## Stop the sandbox
	@$(SANDBOX) down

demo: build $(SANDBOX) ## Break and repair objects as a tenant, in a temporary sandbox
	@$(SANDBOX) demo

soak: build servers ## Kill processes at random under load, then check every copy and status
	go test -count=1 -timeout 60m -v ./test/soak -args -kills 50 $(ARGS)

bench: build servers ## Run the benchmark
	go run ./test/bench $(ARGS)

dist: ## Build release archives for PLATFORMS, with checksums, in DIST
	rm -rf "$(DIST)"/landfall_*
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; stage="$(DIST)"/landfall_$(VERSION)_$${os}_$${arch}; \
		GOOS=$$os GOARCH=$$arch go build -ldflags "-s -w $(LDFLAGS)" -o "$$stage"/ $(COMMANDS); \
		$(foreach text,$(wildcard README.md LICENSE*),cp $(text) "$$stage"/;) \
		tar -czf "$$stage.tar.gz" -C "$$stage" $$(ls "$$stage"); \
		rm -r "$$stage"; \
	done
	cd "$(DIST)" && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) landfall_*.tar.gz > checksums.txt

image: dist ## Build the image from the Linux archives, as an OCI layout in DIST/image
	go -C tools/image run . build "$$(cd "$(DIST)" && pwd)/image" "$(VERSION)" \
		$(foreach platform,$(filter linux/%,$(PLATFORMS)),$(platform)="$$(cd "$(DIST)" && pwd)/landfall_$(VERSION)_$(subst /,_,$(platform)).tar.gz")

charts: $(SANDBOX) ## Package the Helm charts in DIST, naming the image in REGISTRY; VERSION must be like v1.2.3
	set -e; helm=$$($(SANDBOX) tool helm); stage=$$(mktemp -d); trap 'rm -r "$$stage"' EXIT; \
	for chart in $(CHARTS); do \
		cp -R charts/$$chart "$$stage"; \
		sed 's|^  repository: .*|  repository: "$(IMAGE)"|' charts/$$chart/values.yaml > "$$stage"/$$chart/values.yaml; \
		"$$helm" package "$$stage"/$$chart --version "$(CHART_VERSION)" --app-version "$(TAG)" --destination "$(DIST)"; \
	done

# The image goes first, so that no chart names one that is missing.
publish: $(if $(REGISTRY),charts image) ## Build a release in DIST, and push its image and charts to REGISTRY
	$(if $(REGISTRY),,$(error Set REGISTRY, such as REGISTRY=registry.example.com/team))
	go -C tools/image run . push "$$(cd "$(DIST)" && pwd)/image" "$(IMAGE):$(TAG)"
	set -e; helm=$$($(SANDBOX) tool helm); for chart in $(CHARTS); do \
		"$$helm" push "$(DIST)/$$chart-$(CHART_VERSION).tgz" "oci://$(REGISTRY)/charts"; \
	done
