PYTHON ?= python3
VENV ?= .venv
# TORCH=cpu installs torch without its GPU libraries. It matters on Linux only.
TORCH ?= default
# Passed to `tercet start`, pytest or the benchmarks.
ARGS ?=

# What `make bench` runs. Most read real videos and labels from TERCET_TEST_DATA.
BENCH ?= start ingest proposer fine_tuning linker personnet effort workspace quality exchange evaluate scores \
	spans reading timeline assist assist_intervals assistant_speed jhmdb motion full_size drawing load doors backup

BIN = $(VENV)/bin
CPU_INDEX = https://download.pytorch.org/whl/cpu
# Earlier ones, such as Debian 12's, refuse packages from torch's index over the spelling of their names.
OLDEST_PIP = 23.3
INTEL_MAC = Tercet cannot run on an Intel Mac: it needs a newer torch than the last that was made for them. \
	On Apple silicon, use a Python built for arm64.

.PHONY: run test lint bench

run: $(VENV)/.app
	$(BIN)/tercet start $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(BENCH:%=bench-%)

bench-start: INPUT = "$(TERCET_TEST_DATA)/videos/at-home.mp4"
bench-effort: INPUT = "$(TERCET_TEST_DATA)/ava/replay.csv" --boxes 1000 --raters "$(TERCET_TEST_DATA)/raters/open_field.csv" \
	--tracks "$(TERCET_TEST_DATA)"
bench-assist: INPUT = "$(TERCET_TEST_DATA)/room"
bench-%: $(VENV)/.dev
	$(BIN)/python -m benchmarks.$* $(INPUT) $(ARGS)

$(VENV)/.dev: EXTRAS = [test,lint]
$(VENV)/.app $(VENV)/.dev: pyproject.toml
	@$(PYTHON) -c 'import platform, sys; \
		sys.exit("$(INTEL_MAC)" if (platform.system(), platform.machine()) == ("Darwin", "x86_64") else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install 'pip>=$(OLDEST_PIP)'
ifeq ($(TORCH),cpu)
	$(BIN)/pip install torch torchvision --index-url $(CPU_INDEX)
endif
	$(BIN)/pip install -e '.$(EXTRAS)'
	touch $(VENV)/.app $@
