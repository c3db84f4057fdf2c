# Every target sets up what it needs. ARGS passes options on: make judge SOL=mine.py ARGS="--seed 7"
PYTHON ?= python3
SOL ?= submission.py
CSV ?= submission.csv
VOCAB ?= vocabulary.txt
EXTRA ?= base
BIN := .venv/bin
GISSA := $(BIN)/gissa

# Every locked version has a wheel for each of these, unless a marker in pyproject.toml leaves it out.
PYTHONS := 3.11 3.12 3.13 3.14 3.15
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin
RESOLVE := $(BIN)/uv pip compile -q --system-certs pyproject.toml --all-extras --only-binary :all:
INSTALL := $(BIN)/pip install -qq --only-binary numpy,scipy,scikit-learn -c constraints.txt

.PHONY: judge check estimate submission kattis grade buzz bench test setup lock
.PRECIOUS: submission.py

judge: .venv/has-base $(filter submission.py,$(SOL))
	@$(GISSA) judge "$(SOL)" $(ARGS)

check: .venv/has-base $(filter submission.py,$(SOL))
	@$(GISSA) check "$(SOL)" $(ARGS)

estimate: .venv/has-conda $(filter submission.py,$(SOL))
	@$(GISSA) runtime install kattis >&2
	@$(GISSA) matrix "$(SOL)" --kattis $(ARGS)

submission: .venv/has-base
	@$(GISSA) build -o submission.py $(ARGS)

kattis: .venv/has-sources
	@$(GISSA) runtime install kattis >&2 || echo "Going on without PyPy." >&2
	@$(GISSA) kattis "$(VOCAB)" $(ARGS)

grade: .venv/has-base
	@$(GISSA) grade "$(CSV)" $(ARGS)

PRACTICE := problems/gissa_problems/buzz/practice
buzz: .venv/has-buzz
	@$(GISSA) classify $(PRACTICE)/train.csv $(PRACTICE)/test.csv -o practice.csv $(ARGS)
	@$(GISSA) grade practice.csv

bench: .venv/has-buzz .venv/has-peers
	@$(GISSA) bench judge
	@$(GISSA) bench grade
	@$(GISSA) bench contest
	@$(GISSA) bench serve
	@$(GISSA) bench friend
	@$(GISSA) bench hotorcold
	@$(GISSA) bench buzz $(if $(TOPICS),"$(TOPICS)")

test: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadgroup $(ARGS)

setup: .venv/has-$(EXTRA)

# Run it after a change to the dependencies. Versions stay as they are, unless ARGS=--upgrade.
lock: | $(BIN)/pip
	$(BIN)/pip install -qq -c constraints.txt uv
	$(RESOLVE) --universal --python-version $(firstword $(PYTHONS)) --no-annotate \
		--custom-compile-command "make lock" -o constraints.txt $(ARGS)
	@for python in $(PYTHONS); do for platform in $(PLATFORMS); do \
		echo "Checking the wheels for Python $$python on $$platform"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(RESOLVE) -c constraints.txt \
			--python-version $$python --python-platform $$platform >/dev/null || exit; \
	done; done

# Order-only, so that an existing file is never rebuilt.
submission.py: | .venv/has-base
	@$(GISSA) build -o submission.py >&2

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gissa needs Python 3.11+: make PYTHON=python3.11 ...")'
	@$(PYTHON) -m venv .venv

# Linux's ordinary torch brings CUDA with it. Take the CPU build wherever pip is set up to find one.
define CHOOSE_TORCH
	if [ "$$(uname)" = Linux ]; then \
		sed -nE 's/^(torch==[0-9.]+)/\1+cpu/p' constraints.txt >.venv/cpu-torch.txt; \
		$(BIN)/pip install -qq --no-deps -r .venv/cpu-torch.txt 2>/dev/null \
		|| echo "pip finds no CPU build of torch, so it now downloads the CUDA one: about 3 GB, and 6 GB on disk." \
			"For 200 MB, press Ctrl-C and see 'Installing torch' in docs/buzz.md." >&2; \
	fi
endef

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing gissa ($*) into .venv" >&2
	@$(if $(findstring buzz,$*)$(findstring sources,$*),$(CHOOSE_TORCH))
	@$(INSTALL) -e ".$(if $(filter base,$*),,[$*])" >&2
	@$(BIN)/python -m compileall -q judge solutions tools >&2
	@touch $@
