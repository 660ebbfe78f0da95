# Runs a command with libtorch, which it installs the first time.
TORCH := sh scripts/libtorch.sh
CACHE := $(or $(ERC_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/erc)

# The BART for demo, bench and oracle.
BASE ?= facebook/bart-large-mnli
# A Python with oracle/requirements.txt.
PYTHON ?= $(CACHE)/peers/bin/python

GOLANGCI := $(CACHE)/golangci-lint-2.14.0/golangci-lint
LINTERS := $(CACHE)/linters/bin

.PHONY: build demo test race lint bench oracle

build:
	$(TORCH) go build -tags libtorch -o bin/erc ./cmd/erc

demo: build demo-model/erc.json
	bin/erc classify --model demo-model examples/new-chat.jsonl

demo-model/erc.json: | build
	bin/erc train --method mplp --base $(BASE) --train examples/labelled-chats.jsonl \
		--epochs1 2 --warmup1 0.1 --warmup2 0.3 --out demo-model

test:
	CGO_ENABLED=0 go build ./...
	$(TORCH) go test -tags libtorch ./...

race:
	$(TORCH) go test -tags libtorch -race -short ./...

lint: $(GOLANGCI) $(LINTERS)/mypy
	$(TORCH) go vet -tags libtorch ./...
	$(TORCH) $(GOLANGCI) run
	$(TORCH) sh -c '$${CXX:-c++} -std=c++17 -fsyntax-only -Wall -Wextra -Werror -isystem "$$LIBTORCH/include" \
		-isystem "$$LIBTORCH/include/torch/csrc/api/include" backend/torch/*.cpp'
	$(LINTERS)/ruff check
	$(LINTERS)/ruff format --check
	$(LINTERS)/mypy

# These two need ERC_DATA; see docs/contributing.md.
bench: $(PYTHON)
	$(TORCH) go run -tags libtorch ./bench -python $(PYTHON) -base $(BASE)

oracle: $(PYTHON)
	$(PYTHON) oracle/vectors.py "$(ERC_DATA)" $(BASE) "$(CACHE)/oracle"
	ERC_ORACLE="$(CACHE)/oracle" $(TORCH) go test -tags libtorch -count=1 -v -run Real ./...

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.14.0

$(LINTERS)/mypy:
	python3 -m venv "$(CACHE)/linters"
	$(LINTERS)/pip install --quiet ruff==0.17.8 mypy==2.5.0

$(CACHE)/peers/bin/python:
	python3 -m venv "$(CACHE)/peers"
	$@ -m pip install --quiet -r oracle/requirements.txt || { rm -rf "$(CACHE)/peers"; exit 1; }
