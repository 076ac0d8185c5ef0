PROGRAMS := ./cmd/git-loopengine ./cmd/git-loopengine--fetch ./cmd/git-loopengine--runtime
NODE_TOOLS := testdata/node/node_modules/.package-lock.json

.PHONY: build test node-tools

build:
	go build -o bin/ $(PROGRAMS)

test: build node-tools
	go test ./...

node-tools: $(NODE_TOOLS)

$(NODE_TOOLS): testdata/node/package-lock.json
	cd testdata/node && npm ci --ignore-scripts --no-audit --no-fund
