# The environment holds torch, so it lives in the user's cache, where every clone can reuse it.
VENV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gdb-ext/venv
PYTHON ?= python3
BIN := $(VENV)/bin
INSTALLED := $(CURDIR) $(shell cksum < pyproject.toml)
RECENT := import sys; sys.version_info >= (3, 15) or sys.exit('gdb-ext needs Python 3.15. Try: make PYTHON=python3.15')
PARALLEL ?= -n 2 --dist loadfile
FAULTS := tests/interfaces/test_job_faults.py

.PHONY: demo test test-faults test-latest test-wheel lint install

demo: install
	"$(BIN)/gdb-ext" demo $(if $(FILE),"$(FILE)")

test: install
	"$(BIN)/python" -m pytest $(PARALLEL) --ignore $(FAULTS)

test-faults: install
	"$(BIN)/python" -m pytest $(FAULTS)

test-latest: install
	"$(BIN)/python" -m pytest $(PARALLEL) tests/database --neo4j 2026.08.1

test-wheel: install
	"$(BIN)/python" tools/check_wheel.py

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

install:
	@test -x "$(BIN)/pip" || { "$(PYTHON)" -c "$(RECENT)" && "$(PYTHON)" -m venv "$(VENV)"; }
	@test "$$(cat "$(VENV)/installed" 2>/dev/null)" = "$(INSTALLED)" || \
		{ "$(BIN)/python" -m pip install --editable ".[dev]" && echo "$(INSTALLED)" > "$(VENV)/installed"; }
	@test -e .venv || ln -sfn "$(VENV)" .venv
