PYTHON ?= python3
BIN := .venv/bin
SHELL := bash
.SHELLFLAGS := -o pipefail -ec

.PHONY: demo test lint docs bench clean

demo: .venv/installed
	mkdir -p demo
	$(BIN)/fairctl train sample_data/adult_train.parquet --label income --positive high --sensitive sex,race -q -o demo/model.json
	$(BIN)/fairctl predict sample_data/adult_train.parquet --model demo/model.json -o demo/scored.parquet
	$(BIN)/fairctl audit demo/scored.parquet --sensitive sex --favourable high --approve 0.25
	$(BIN)/fairctl mitigate demo/scored.parquet --method adjust --sensitive sex --features all --ignore race,relationship \
		--label income --positive high --epsilon 0.15 --save demo/adjustment.json -q -o /dev/null
	$(BIN)/fairctl predict sample_data/adult_test.parquet --model demo/model.json \
		| $(BIN)/fairctl mitigate --transport demo/adjustment.json -q \
		| $(BIN)/fairctl audit --sensitive sex --label income --positive high --favourable high --approve 0.25 --min impact_ratio=0.8

test: .venv/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/installed
	$(BIN)/python scripts/reference.py

bench: .venv/installed-bench
	$(BIN)/python benchmarks/run.py $(JOBS)

clean:
	rm -rf .venv demo dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fairctl needs Python 3.11 or newer: set PYTHON.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e '.[$*]'
	touch $@ .venv/installed
