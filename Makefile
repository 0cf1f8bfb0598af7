PYTHON ?= python3
VENV ?= .venv
# TORCH=cpu installs torch without its GPU libraries. It matters on Linux only.
TORCH ?= default
# Passed to `tercet start` and to pytest.
ARGS ?=

BIN = $(VENV)/bin

.PHONY: run test lint

run: $(VENV)/.app
	$(BIN)/tercet start $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.dev: EXTRAS = [test,lint]
$(VENV)/.app $(VENV)/.dev: pyproject.toml
	$(PYTHON) -m venv $(VENV)
ifeq ($(TORCH),cpu)
	$(BIN)/pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu
endif
	$(BIN)/pip install -e '.$(EXTRAS)'
	touch $(VENV)/.app $@
