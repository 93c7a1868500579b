# Tests, linters, fuzzers and measurements.
.PHONY: check kernels unit offline live vm matrix toolchains sanitized-builds sanitize lint lint-page format fuzz bench endurance measure

PYTHON ?= /usr/bin/python3
# What root builds on the way goes back to whoever ran make.
AS_TESTER = $(if $(SUDO),trap 'test ! -d build || sudo chown -R $(shell id -u) build' EXIT;) \
	$(SUDO) env "PATH=$$PATH:/usr/sbin" LINEPROBE=$(abspath $(BUILD))/lineprobe LINEPROBE_ARCH=$(TARGET_ARCH) \
	PYTHONDONTWRITEBYTECODE=1
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600
MINUTES ?= 120

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c))
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
REPLAYS := $(FUZZERS:%=$(BUILD)/tests/replay_%)

check: kernels all $(UNIT_TESTS) $(REPLAYS) ## run the unit, offline, live and VM tests
	@$(MAKE) unit
	@$(MAKE) offline
	@$(MAKE) live
	@$(MAKE) vm

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/liblineprobe.a
	@mkdir -p $(@D)
	$(CC) $(LP_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

# test_sites reads its own types, whatever the rest is built with.
$(BUILD)/obj/tests/unit/test_sites.o $(BUILD)/obj/dwarf/reader/walker.o: override CFLAGS += -g2

$(BUILD)/tests/replay_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/replay.o $(BUILD)/liblineprobe.a
	@mkdir -p $(@D)
	$(CC) $(LP_LDFLAGS) $^ $(LIBS) -o $@

unit: $(UNIT_TESTS) $(REPLAYS) ## run the unit tests and the fuzzers' seeds, which need no privilege
	@for test in $(UNIT_TESTS); do $$test || exit; done
	@for name in $(FUZZERS); do $(BUILD)/tests/replay_$$name tests/fuzz/seeds/$$name/* || exit; done

# Root gives up its capabilities for these, so a test that needs one fails for everybody.
offline: all ## run lineprobe on captures and binaries, which needs no privilege; ONLY=WORD picks tests
	$(if $(SUDO),,setpriv --bounding-set=-all) env LINEPROBE=$(abspath $(BUILD))/lineprobe PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest -n auto --dist loadgroup tests/offline -k '$(ONLY)'

live: all ## run lineprobe on real programs, with real uprobes; ONLY=WORD picks tests
	$(AS_TESTER) $(PYTHON) -m pytest -n auto --dist loadgroup tests/live -k '$(ONLY)'

kernels: | $(AFTER_DEPS)
	@$(AS_TESTER) $(PYTHON) tests/vm/kernels.py >/dev/null

vm: all ## run the kprobe tests on Debian's 6.1 and 6.12 kernels in QEMU
	$(AS_TESTER) $(PYTHON) -m pytest -n 2 --dist loadgroup tests/vm -k '$(ONLY)'

KERNELS ?= $(if $(filter arm64,$(TARGET_ARCH)),6.1 6.12,5.10 6.1 6.12 6.18 7.1 newest)

matrix: all ## run the VM tests, the live tests and the sweeps on each of KERNELS; ONLY, LIVE and BRIEF=1 pick tests
	series=$$($(AS_TESTER) $(PYTHON) tests/vm/kernels.py $(KERNELS)) && \
		{ $(AS_TESTER) $(PYTHON) -m pytest -n auto --dist loadgroup tests/vm --matrix --kernels "$$series" \
		-k '$(ONLY)' --live '$(LIVE)' $(if $(BRIEF),--one-case); }

TOOLCHAINS ?= $(abspath $(BUILD))/toolchains

$(TOOLCHAINS):
	micromamba create -y -p $@ -c conda-forge --override-channels gxx clangxx libcxx-devel rust go-nocgo

# Only the compilers of the programs change. Delete the folder to get newer ones.
toolchains: all | $(TOOLCHAINS) ## show containers as the newest gcc, clang, Rust and Go lay them out; needs micromamba
	$(AS_TESTER) env "PATH=$(TOOLCHAINS)/bin:$$PATH" LD_RUN_PATH=$(TOOLCHAINS)/lib BUILT=$(TOOLCHAINS) \
		EVERY_BUILD=1 $(PYTHON) -m pytest -n auto tests/live/test_contents.py -k '$(ONLY)'

ASAN_BUILD = BUILD=$(BUILD)/asan CFLAGS='-Og -g $(SANITIZERS)'
TSAN_BUILD = BUILD=$(BUILD)/tsan CFLAGS='-Og -g -fsanitize=thread'
SANITIZED_TESTS = not thorough and not test_install$(if $(ONLY), and ($(ONLY)))

sanitized-builds: | $(AFTER_DEPS)
	@$(MAKE) $(ASAN_BUILD) all unit
	@$(MAKE) $(TSAN_BUILD) all

sanitize: sanitized-builds ## run the unit, offline and live tests under ASan and UBSan, and those of threads under TSan
	@$(MAKE) $(ASAN_BUILD) offline ONLY='$(SANITIZED_TESTS)'
	@$(MAKE) $(ASAN_BUILD) live ONLY='$(SANITIZED_TESTS)'
	@$(MAKE) $(TSAN_BUILD) offline ONLY=test_threads
	@$(MAKE) $(TSAN_BUILD) live ONLY=test_threads

ALL_C := $(call files,$(FOLDERS) cli include tests Documentation,*.[ch]) $(call files,tests,*.cc)
# The workloads are a few lines each around a library of someone else's.
CHECKED := $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out tests/programs/workloads/%,$(filter %.c,$(ALL_C))))

# clang-tidy also reports clang's own warnings. The traced programs are odd on purpose, and have rules of their own.
$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(ALL_C)) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LP_CPPFLAGS) \
		$(if $(filter tests/programs/%,$<),-w -isystem /usr/share/duktape,$(WARNINGS) -Werror) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@touch $@

# Debian's eslint needs its modules even under a Node.js from elsewhere.
lint-page: | $(AFTER_DEPS)
	tsc -p report/output/html/script
	NODE_PATH=/usr/share/nodejs eslint report/output/html/script

lint: $(CHECKED) lint-page ## check formatting, clang-tidy, clang's warnings, the scripts, and includes between folders
	@clang-format --dry-run --Werror $(ALL_C)
	$(PYTHON) -m flake8 cli tests
	shellcheck .ci/run cli/completion/*.bash $(call files,cli tests,*.sh)
	$(PYTHON) tests/lint/arrows.py

format: ## apply clang-format
	@clang-format -i $(ALL_C)

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/liblineprobe.a
	$(CC) $(LP_LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzzing-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=2048 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)

fuzz: | $(AFTER_DEPS) ## run each fuzzer for FUZZ_SECONDS (600) under ASan and UBSan
	@$(MAKE) CC=clang BUILD=$(BUILD)/fuzz CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZERS:%=fuzzing-%)

bench: all ## time lineprobe against its peers; ONLY=WORD picks rows
	$(AS_TESTER) $(PYTHON) tests/bench/bench.py $(ONLY)

endurance: all ## watch the memory of trace and record for MINUTES (120)
	$(AS_TESTER) $(PYTHON) tests/bench/endurance.py $(MINUTES)

measure: all ## measure line coverage, hit counts and values against gcov and gdb
	status=0; for part in lines.py counts.py values.py "values.py --members"; do \
		($(AS_TESTER) $(PYTHON) tests/measure/$$part) || status=1; \
	done; exit $$status
