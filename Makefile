VERSION := 0.1.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
PYTEST ?= /usr/bin/python3 -m pytest
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
MAKEFLAGS += --jobs=$(shell nproc) --no-print-directory

FOLDERS := base dwarf tracefs probe report session
PACKAGES := libdw libelf libtraceevent libtracefs libbpf capstone libzstd

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wformat-security
LP_CPPFLAGS = -D_GNU_SOURCE -DLP_VERSION='"$(VERSION)"' -Iinclude $(PACKAGE_CPPFLAGS) $(CPPFLAGS)
LP_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections $(WARNINGS) $(CFLAGS)
LP_LDFLAGS = -pthread -Wl,--gc-sections -Wl,--as-needed $(CFLAGS) $(LDFLAGS)
PACKAGE_CPPFLAGS = $(eval PACKAGE_CPPFLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_CPPFLAGS)
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm

sources = $(sort $(shell find $(wildcard $1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIB_SOURCES := $(call sources,$(FOLDERS))
CLI_SOURCES := $(call sources,cli)
UNIT_HELPERS := $(wildcard tests/unit/support/*.c)
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(UNIT_SOURCES))

.PHONY: all clean unit live
.SECONDARY:

all: $(BUILD)/lineprobe $(BUILD)/liblineprobe.a ## the program and the library, optimised, in build/

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LP_CPPFLAGS) $(LP_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/liblineprobe.a: $(call objects,$(LIB_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lineprobe: $(call objects,$(CLI_SOURCES)) $(BUILD)/liblineprobe.a
	$(CC) $(LP_LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects,$(UNIT_HELPERS)) $(BUILD)/liblineprobe.a
	@mkdir -p $(@D)
	$(CC) $(LP_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

unit: $(UNIT_TESTS) ## the unit tests
	@for test in $^; do $$test || exit; done

live: all ## the tests that run lineprobe on real programs
	$(SUDO) env LINEPROBE=$(abspath $(BUILD))/lineprobe $(PYTEST) tests/live

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/liblineprobe.a
	$(CC) $(LP_LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

clean: ## remove build/
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(LIB_SOURCES) $(CLI_SOURCES) $(UNIT_SOURCES) $(UNIT_HELPERS)))
