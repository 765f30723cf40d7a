VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -,python)$(VERSION)
ENV ?= VisualWalker-v0
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
SUPPORTED := -c 'import sys; sys.version.startswith("$(VERSION).") or sys.exit("mincog needs Python $(VERSION), not " + sys.version)'

.PHONY: train test lint package platforms

train: .venv/installed
	$(BIN)/python -m train.run --env $(ENV) $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

package: .venv/installed-lint
	$(BIN)/python .ci/check_wheel.py

# Every pinned version must have a wheel there, but for pltable, which is plain Python.
platforms: .venv/installed-lint
	for platform in aarch64-apple-darwin x86_64-pc-windows-msvc; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --extra test --constraints constraints.txt --quiet \
			--only-binary :all: --no-binary pltable --python-platform $$platform --python-version $(VERSION) > /dev/null || exit 1; \
	done

# A .venv that has another Python, or no pip, is made anew.
.venv/installed: pyproject.toml constraints.txt
	@{ $(BIN)/python $(SUPPORTED) && $(BIN)/python -m pip --version; } > /dev/null 2>&1 || \
		{ $(PYTHON) $(SUPPORTED) && $(PYTHON) -m venv --clear .venv; }
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
