# Runs a command with ONNX Runtime and libtorch, which it installs the first time.
NATIVE := sh scripts/onnxruntime.sh sh scripts/libtorch.sh
CACHE := $(or $(ERC_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/erc)

# The BART for demo, bench and oracle.
BASE ?= facebook/bart-large-mnli
# A Python with oracle/requirements.txt.
PYTHON ?= $(CACHE)/peers/bin/python
# Go's database of vulnerabilities, or a file:// copy of it.
VULNDB ?= https://vuln.go.dev

GOLANGCI := $(CACHE)/golangci-lint-2.14.0/golangci-lint
GOVULNCHECK := $(CACHE)/govulncheck-1.10.0/govulncheck
LINTERS := $(CACHE)/linters/bin
JS := $(CACHE)/js/node_modules/.bin
TSC := $(JS)/tsc --noEmit --strict --allowJs --checkJs --target es2023 --lib es2023,dom,dom.iterable

.PHONY: build demo test race dist portable lint vulnerabilities bench oracle pretrained cuda-binaries test-cuda bench-cuda

build:
	$(NATIVE) sh -c 'go build -tags libtorch -o bin/erc \
		-ldflags "-X \"github.com/erc/erc/backend/onnx.builtWith=$$ONNXRUNTIME\"" ./cmd/erc'

demo: build demo-model/erc.json
	bin/erc classify --model demo-model examples/new-chat.jsonl

demo-model/erc.json: | build
	bin/erc train --method mplp --base $(BASE) --train examples/labelled-chats.jsonl \
		--epochs1 2 --warmup1 0.1 --warmup2 0.3 --out demo-model

test:
	CGO_ENABLED=0 go build ./...
	$(NATIVE) go test -tags libtorch -timeout 30m ./...

race:
	$(NATIVE) go test -tags libtorch -timeout 30m -race -short ./...

dist:
	sh scripts/dist.sh

# Builds for every system without cgo, and runs the NEON kernels, with and without the dot product.
portable: dist
	GOARCH=arm64 go vet ./backend/cpu/...
	GOARCH=arm64 go test -exec qemu-aarch64 -run /neon ./backend/cpu/...
	GOARCH=arm64 go test -exec 'qemu-aarch64 -cpu cortex-a53' -run /neon ./backend/cpu/internal/kernel

lint: $(GOLANGCI) $(LINTERS)/mypy $(JS)/oxlint
	$(NATIVE) go vet -tags libtorch ./...
	$(NATIVE) $(GOLANGCI) run
	$(NATIVE) sh -c '$${CXX:-c++} -std=c++17 -fsyntax-only -Wall -Wextra -Werror -isystem "$$LIBTORCH/include" \
		-isystem "$$LIBTORCH/include/torch/csrc/api/include" backend/torch/*.cpp'
	cd bench/hugot && CGO_ENABLED=0 go vet && CGO_ENABLED=0 $(GOLANGCI) run
	cd "$$(mktemp -d)" && go -C "$(CURDIR)" build -o "$$PWD/gen" ./backend/cpu/internal/kernel/gen && ./gen && \
		for file in kernels_*; do cmp $$file "$(CURDIR)/backend/cpu/internal/kernel/$$file" || exit 1; done
	$(TSC) cmd/erc/internal/server/*.js cmd/erc/internal/server/*.d.ts
	$(TSC) --module es2022 cmd/erc/internal/workspace/page/*.js cmd/erc/internal/workspace/page/*.d.ts
	$(JS)/oxlint --deny-warnings cmd/erc/internal
	$(LINTERS)/ruff check
	$(LINTERS)/ruff format --check
	$(LINTERS)/mypy

vulnerabilities: $(GOVULNCHECK)
	$(NATIVE) $(GOVULNCHECK) -db $(VULNDB) -tags libtorch ./...

# These three need ERC_DATA; see docs/contributing.md.
bench: $(PYTHON)
	$(NATIVE) go run -tags libtorch ./bench -python $(PYTHON) -base $(BASE) $(BENCH)

oracle: $(PYTHON) build
	bin/erc export --model testdata/models/mplp-format1 --onnx --keep-text --force --out "$(CACHE)/oracle/onnx"
	bin/erc classify --model "$(CACHE)/oracle/onnx" --output jsonl testdata/parity/conversations.jsonl >"$(CACHE)/oracle/onnx.jsonl"
	$(PYTHON) oracle/exported.py "$(CACHE)/oracle/onnx" "$(CACHE)/oracle/onnx.jsonl" 1e-4
	$(PYTHON) oracle/encoders.py "$(ERC_DATA)" "$(CACHE)/oracle"
	$(PYTHON) oracle/vectors.py "$(ERC_DATA)" $(BASE) "$(CACHE)/oracle"
	$(PYTHON) oracle/tokenising.py "$(ERC_DATA)" "$(CACHE)/oracle"
	ERC_ORACLE="$(CACHE)/oracle" $(NATIVE) go test -tags libtorch -count=1 -v -run Real ./...

# Without Go, the next two use the binaries that are there.
GO := $(shell command -v go)

test-cuda: $(if $(GO),cuda-binaries)
	sh scripts/cuda.sh test

bench-cuda: $(if $(GO),cuda-binaries $(PYTHON))
	$(if $(GO),PYTHON=$(PYTHON)) sh scripts/cuda.sh bench $(BENCH)

# New tags let LD_LIBRARY_PATH name another libtorch.
STRIPPED := -tags libtorch -ldflags '-s -w -extldflags -Wl,--enable-new-dtags' -o bin/cuda/

cuda-binaries:
	$(NATIVE) go test -c $(STRIPPED) ./backend/torch ./mplp ./compact
	$(NATIVE) go build $(STRIPPED) ./bench

pretrained:
	$(NATIVE) go run -tags libtorch ./pretrained/recipe -work "$(CACHE)/pretrained"

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.14.0

$(GOVULNCHECK):
	GOBIN="$(@D)" go install golang.org/x/vuln/cmd/govulncheck@v1.10.0

$(LINTERS)/mypy:
	python3 -m venv "$(CACHE)/linters"
	$(LINTERS)/pip install --quiet ruff==0.17.8 mypy==2.5.0

$(JS)/oxlint:
	npm install --silent --prefix "$(CACHE)/js" typescript@7.1.2 oxlint@1.100.0

$(CACHE)/peers/bin/python:
	python3 -m venv "$(CACHE)/peers"
	$@ -m pip install --quiet -r oracle/requirements.txt || { rm -rf "$(CACHE)/peers"; exit 1; }
