# The environment holds torch, so it lives in the user's cache, where every clone can reuse it.
VENV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gdb-ext/venv
PYTHON ?= python3
BIN := $(VENV)/bin
INSTALLED := $(CURDIR) $(shell cksum < pyproject.toml)
PARALLEL ?= -n 2 --dist loadfile
FAULTS := tests/interfaces/test_job_faults.py

.PHONY: demo test test-faults test-latest lint install

demo: install
	"$(BIN)/gdb-ext" demo $(if $(FILE),"$(FILE)")

test: install
	"$(BIN)/python" -m pytest $(PARALLEL) --ignore $(FAULTS)

test-faults: install
	"$(BIN)/python" -m pytest $(FAULTS)

test-latest: install
	"$(BIN)/python" -m pytest $(PARALLEL) tests/database --neo4j 2026.08.1

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

install:
	@test -x "$(BIN)/pip" || "$(PYTHON)" -m venv "$(VENV)"
	@test "$$(cat "$(VENV)/installed" 2>/dev/null)" = "$(INSTALLED)" || \
		{ "$(BIN)/python" -m pip install --editable ".[dev]" && echo "$(INSTALLED)" > "$(VENV)/installed"; }
	@test -e .venv || ln -sfn "$(VENV)" .venv
