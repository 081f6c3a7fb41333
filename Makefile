PYTHON ?= python3
BIN := .venv/bin
CYTHON := $(wildcard pathkern/_core/*.pxi pathkern/_core/*/*.pxi)
CORE := setup.py $(CYTHON) pathkern/_core/simd.h
TORCH := .venv/torch
CHECKED := build/checked/lib

.PHONY: demo test test-torch test-cuda lint sanitize benchmark packages docs clean

demo: .venv/with-tslearn .venv/built
	$(BIN)/python examples/demo.py

test: lint .venv/built
	$(BIN)/python -m pytest -q

test-torch: .venv/with-dev $(TORCH)/installed .venv/built
	PYTHONPATH="$(CURDIR)/$(TORCH)" $(BIN)/python -m pytest -q -k torch \
		tests/test_torch.py pathkern/torch.py tests/test_examples.py

test-cuda: .venv/with-dev .venv/with-cuda .venv/built
	$(BIN)/python -m pytest -q --cuda -k cuda

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/cython-lint $(CYTHON)
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy pathkern

# The tests on a core with bounds checks, AddressSanitizer and UBSan. It needs GCC on Linux.
sanitize: .venv/with-dev
	PATHKERN_CHECKED=1 $(BIN)/python setup.py -q build --build-lib $(CHECKED) --build-temp build/checked
	cp -r tests pyproject.toml $(CHECKED)
	cd $(CHECKED) && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(CURDIR)/$(BIN)/python -m pytest -q --capture=sys --ignore tests/test_examples.py

benchmark: .venv/with-peers .venv/built
	$(BIN)/python benchmarks/speed.py $(if $(DATA),--data $(DATA))

packages: .venv/with-dev
	$(BIN)/python -m build

docs: .venv/with-dev .venv/built
	$(BIN)/sphinx-build -q -W --keep-going docs build/site

clean:
	rm -rf .venv build dist *.egg-info pathkern/_core/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The package, editable and compiled in place. Changes to the core recompile it.
.venv/built: $(CORE) | .venv/installed
	$(BIN)/python setup.py -q build_ext --inplace
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q --upgrade "setuptools>=77" wheel "Cython>=3.1"
	$(BIN)/pip install -q --no-build-isolation -e .
	touch $@ .venv/built

# PyTorch has a folder of its own, because tslearn would import it in every other test and benchmark.
$(TORCH)/installed: | $(BIN)/python
	$(BIN)/pip install -q --upgrade --target $(TORCH) torch==2.13.0
	touch $@

# The requirements of one extra. Asking pip for ".[extra]" would compile the package again.
.PRECIOUS: .venv/with-%
.venv/with-%: .venv/installed
	$(BIN)/python -c "import tomllib; \
		print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install -q -r $@.txt
	touch $@
