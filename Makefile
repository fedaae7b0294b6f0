PYTHON ?= python3
OLDER_PYTHON ?= PYENV_VERSION=3.13 python3.13
BIN = .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-core
	$(BIN)/seqcrf demo

test: .venv/has-test .venv/has-gensim
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench .venv/has-gensim
	$(BIN)/python -m bench $(if $(CORPUS),--corpus "$(CORPUS)") $(if $(TEXT),--text "$(TEXT)") $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# gensim, a peer, has no build for Python 3.14 or later. Without it, two tests are skipped.
.venv/has-gensim: | $(BIN)/pip
	-$(OLDER_PYTHON) -m venv .venv/gensim && .venv/gensim/bin/pip install --quiet gensim && touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
