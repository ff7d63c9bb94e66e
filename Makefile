# make demo | test | install [PREFIX=DIR] | dist | lint | e2e [ARGS=FILTER] | gpu | races | fuzz | generate | freeze

PREFIX ?= $(HOME)/.local
PROFILE ?= release
PLUGINS ?= cpu xrt level-zero opencl cuda
CARGO ?= cargo
CARGO_FLAGS ?= --locked

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BUILT := $(TARGET)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
PYTHON_TOOLS := $(TARGET)/python
ROOT = $(DESTDIR)$(PREFIX)
SHARE = $(ROOT)/share
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
RELEASE = kernmux-$(VERSION)-$(shell uname -m)-linux
ARCHIVE ?= $(TARGET)/dist/$(RELEASE).tar.gz
HEADERS = $(wildcard sdk/*/include/*.h host/*/include/*.h)
PYTHON_FILES = $(shell git ls-files '*.py')
DOCUMENT = RUSTDOCFLAGS="-D warnings" $(CARGO) doc $(CARGO_FLAGS) --workspace --no-deps --lib

export PATH := $(PATH):$(PYTHON_TOOLS)/bin

.PHONY: demo build install stage dist test e2e lint gpu races fuzz generate freeze

demo:
	@$(MAKE) --no-print-directory install PLUGINS=cpu PREFIX="$(TARGET)/demo"
	"$(TARGET)/demo/bin/kernmux" run docs/examples/saxpy/recipe.json docs/examples/saxpy/profile.json

# An install loads every backend as a plugin, so the CPU backend is not linked in as well.
build:
	@scripts/setup build
	$(CARGO) build $(CARGO_FLAGS) --profile $(PROFILE) --no-default-features --features kernmux/codegen \
		-p kernmux -p kernmux-mli-prof $(PLUGINS:%=-p kernmux-%-plugin)

install: build
	@install -d "$(ROOT)/bin" "$(ROOT)/lib/kernmux" "$(ROOT)/include"
	@install "$(BUILT)/kernmux" "$(BUILT)/kernmux-codegen" "$(ROOT)/bin"
	@for name in $(subst -,_,$(PLUGINS)); do \
		install -m 644 "$(BUILT)/libkernmux_$${name}_plugin.so" "$(ROOT)/lib/kernmux/libkernmux_$$name.so" || exit; \
	done
	@install -m 644 "$(BUILT)/libmli_prof.so" "$(ROOT)/lib"
	@for header in $(HEADERS); do install -m 644 $$header "$(ROOT)/include" || exit; done
	@install -d "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" "$(SHARE)/zsh/site-functions" \
		"$(SHARE)/fish/vendor_completions.d" "$(SHARE)/kernmux/schemas"
	@install -m 644 docs/schemas/*.json "$(SHARE)/kernmux/schemas"
	@"$(BUILT)/kernmux" man > "$(SHARE)/man/man1/kernmux.1"
	@"$(BUILT)/kernmux" completions bash > "$(SHARE)/bash-completion/completions/kernmux"
	@"$(BUILT)/kernmux" completions zsh > "$(SHARE)/zsh/site-functions/_kernmux"
	@"$(BUILT)/kernmux" completions fish > "$(SHARE)/fish/vendor_completions.d/kernmux.fish"
	@echo "installed $(ROOT)/bin/kernmux"

dist:
	rm -rf "$(TARGET)/dist/$(RELEASE)"
	@$(MAKE) --no-print-directory install DESTDIR= PREFIX="$(TARGET)/dist/$(RELEASE)"
	cp -r LICENSE $(wildcard README.md) docs "$(TARGET)/dist/$(RELEASE)"
	tar -czf "$(ARCHIVE)" --owner=0 --group=0 -C "$(TARGET)/dist" "$(RELEASE)"

# The end-to-end tests run on an optimised install, as users get it.
test:
	@scripts/setup build test
	@scripts/setup-python "$(PYTHON_TOOLS)"
	@tests/xrt/setup "$(TARGET)/xrt-rig" || echo "no XRT rig: its tests will be reported as ignored"
	@$(MAKE) --no-print-directory stage
	KERNMUX_TEST_PREFIX="$(TARGET)/stage" KERNMUX_TEST_PACKAGING=1 $(CARGO) test $(CARGO_FLAGS) --workspace --no-fail-fast

# Only the end-to-end tests, on an unoptimised install.
e2e:
	PLUGINS="$(PLUGINS)" $(CARGO) test -p kernmux-e2e -- $(ARGS)

stage:
	@$(MAKE) --no-print-directory install PREFIX="$(TARGET)/stage"

races:
	tests/races

fuzz: stage
	KERNMUX="$(TARGET)/stage/bin/kernmux" tests/fuzz/run $(ARGS)

# Rewrites the files that are generated from types: the C header and the schemas.
generate:
	KERNMUX_BLESS=1 $(CARGO) test --workspace --test header
	KERNMUX_BLESS=1 $(CARGO) test --workspace --test e2e -- published_schemas

# Records what this version promises, for later ones to keep: see tests/released/README.md.
freeze: generate
	$(CARGO) test --workspace --test released -- --ignored
	KERNMUX_FREEZE=1 $(CARGO) test --workspace --test e2e -- compatibility::freeze
	$(DOCUMENT)
	python3 tests/released/rust_api.py "$(TARGET)/doc" --freeze $(VERSION)

# The hardware tests and the GPU benchmark, on a machine with an NVIDIA GPU: see docs/backends/cuda.md.
gpu: export KERNMUX_TEST_PREFIX = $(TARGET)/stage
gpu: stage
	@test -e /dev/nvidiactl || { echo "there is no NVIDIA GPU" >&2; exit 1; }
	$(CARGO) test $(CARGO_FLAGS) -p kernmux-e2e -- cuda::
	KERNMUX_TEST_DEVICE=cuda KERNMUX_TEST_PIGLIT=1000 $(CARGO) test $(CARGO_FLAGS) -p kernmux-e2e -- language::piglit
	python3 tests/bench/gpu_race.py "$(KERNMUX_TEST_PREFIX)/bin/kernmux"

lint:
	@scripts/setup build test
	@scripts/setup-python "$(PYTHON_TOOLS)"
	$(CARGO) fmt --all --check
	rustfmt --check --edition 2024 sdk/examples/*/src/lib.rs
	$(CARGO) check $(CARGO_FLAGS) -p kernmux --no-default-features
	$(CARGO) clippy $(CARGO_FLAGS) --workspace --all-targets --features kernmux-fuzz/targets -- -D warnings
	$(DOCUMENT)
	python3 tests/released/rust_api.py "$(TARGET)/doc"
	$(if $(PYTHON_FILES),"$(PYTHON_TOOLS)/bin/ruff" check $(PYTHON_FILES))
	$(if $(PYTHON_FILES),"$(PYTHON_TOOLS)/bin/mypy" --ignore-missing-imports --explicit-package-bases $(PYTHON_FILES))
