# Each target makes .venv, with the pinned dependencies, if it is missing or out of date.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/ready

.PHONY: run setup test test-cluster test-install lint bench generated pins

run: $(READY)
	$(BIN)/dse run $(STUDY) --cores $(CORES)

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	touch $@

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadgroup

# Needs root and Debian or Ubuntu: it installs Slurm, and runs it in a network of its own.
test-cluster: $(READY)
	which slurmctld slurmd slurmdbd mariadbd munged ip || { apt-get update -qq && \
	  apt-get install -qq --no-install-recommends slurmctld slurmd slurmdbd slurm-client \
	    mariadb-server munge iproute2; }
	$(BIN)/pytest -m cluster tests/cluster

# Installs a wheel and the git repository into new environments, and runs the examples there.
test-install: $(READY)
	$(BIN)/pytest -m install tests/install

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers need a C compiler. `make bench ONLY=cache` runs the benchmarks whose names start so.
bench: $(READY)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r benchmarks/peers.txt
	set -e; for script in benchmarks/$(ONLY)*.py; do echo "== $$script"; $(BIN)/python $$script; done

# config/study.schema.json and docs/reference.md, from the models' declarations.
generated: $(READY)
	$(BIN)/python -m tests.generated

pins:
	uv pip compile pyproject.toml --extra nvidia --group dev --universal --python-version 3.11 \
	  --no-header --no-annotate -o requirements.txt
