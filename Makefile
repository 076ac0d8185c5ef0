# A static program starts faster. Every target compiles with these same settings, because
# any other set would compile the cloud and model SDKs once more.
export CGO_ENABLED := 0

PREFIX ?= $(shell test -w /usr/local/bin && echo /usr/local || echo "$$HOME/.local")
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
FUZZTIME ?= 1m
# The last tag, or 0.0.0 and the commit. It is empty outside a clone.
VERSION ?= $(shell test -e .git && git describe --tags --match 'v[0-9]*' --always --dirty | sed '/^v/!s/^/0.0.0-g/; s/^v//')

PROGRAMS := git-loopengine git-loopengine--fetch git-loopengine--runtime
PACKAGES := $(addprefix ./cmd/,$(PROGRAMS))
STAMP = -ldflags '-s -w -X git-loopengine/internal/cli.linkedVersion=$(VERSION)'
HOST = $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
NODE_TOOLS := testdata/node/node_modules
SHARE := dist/build/share
TARGET = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

.PHONY: build demo test install uninstall dist share docs lint vet bench soak fuzz node-tools clean

build:
	go build -o bin/ $(PACKAGES)

demo:
	go build -o bin/ ./cmd/git-loopengine
	@packaging/scripts/demo

test: build node-tools
	go test $(TESTFLAGS) ./...

install: share
	@$(MAKE) --no-print-directory programs-$(HOST)
	mkdir -p "$(TARGET)/bin" "$(TARGET)/share"
	install dist/build/$(HOST)/* "$(TARGET)/bin"
	rm -rf "$(TARGET)/share/git-loopengine" "$(TARGET)"/share/man/man1/git-loopengine*.1
	cp -R $(SHARE)/* "$(TARGET)/share"
	@test -n "$(DESTDIR)" || packaging/scripts/check-path "$(TARGET)/bin"

uninstall:
	cd "$(TARGET)/bin" && rm -f $(PROGRAMS) $(addsuffix .exe,$(PROGRAMS))
	cd "$(TARGET)/share" && rm -rf git-loopengine man/man1/git-loopengine*.1 \
		bash-completion/completions/git-loopengine zsh/site-functions/_git-loopengine fish/vendor_*.d/git-loopengine.fish

dist: share $(addprefix programs-,$(PLATFORMS))
	go run ./internal/tools/dist "$(VERSION)" $(PLATFORMS)

programs-%:
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build $(STAMP) -o dist/build/$*/ $(PACKAGES)

# What an installation has beside the programs.
share:
	rm -rf $(SHARE)
	go run -tags manual $(STAMP) ./cmd/git-loopengine write-share $(SHARE)
	mkdir -p $(SHARE)/git-loopengine/schemas
	cp -R LICENSE docs examples $(SHARE)/git-loopengine
	cp schemas/*.json $(SHARE)/git-loopengine/schemas

docs:
	go run -tags manual ./cmd/git-loopengine write-reference docs/commands.md

lint:
	golangci-lint run
	actionlint
	git grep -lE '^#!.*(/| )(ba)?sh$$' -- ':!*.go' ':!*.md' ':!testdata' | xargs shellcheck

vet: vet-darwin vet-windows
	go vet ./...

# For another system this leaves out the few packages that import a cloud or model SDK, and
# compiles without optimising: one minute of processor time instead of five.
vet-%:
	GOOS=$* go vet -gcflags='all=-N -l -dwarf=false' \
		$$(go list -f '{{.ImportPath}} {{.Deps}}' ./... | grep -vE 'go-getter|anthropic-sdk|openai-go' | cut -d' ' -f1)

bench: build
	go run ./internal/tools/bench $(BENCHFLAGS)

soak: build node-tools
	LOOPENGINE_SEQUENCES=1000 go test ./internal/cli -run TestRandomSequences -timeout 60m

fuzz:
	@git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) || exit; \
	done

node-tools: $(NODE_TOOLS)/.package-lock.json

# A linked folder belongs to another checkout, and npm ci would empty it.
$(NODE_TOOLS)/.package-lock.json: testdata/node/package-lock.json
	test -L $(NODE_TOOLS) || (cd testdata/node && npm ci --ignore-scripts --no-audit --no-fund)

clean:
	rm -rf bin dist
