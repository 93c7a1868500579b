# `make help` lists the targets.
VERSION := 0.1.0
SONAME := liblineprobe.so.0
LIBRARY_PACKAGES := libc6-dev libdw-dev libelf-dev libtraceevent-dev libtracefs-dev libbpf-dev libcapstone-dev \
	libiberty-dev libzstd-dev zlib1g-dev libbz2-dev libjansson-dev
.DEFAULT_GOAL := all
include cli/package/cross.mk
BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
PKG_CONFIG ?= pkg-config
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

FOLDERS := base dwarf tracefs probe report session
LIBRARIES := libdw libelf libtraceevent libtracefs libbpf capstone libzstd zlib

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wformat-security
LP_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DLP_VERSION='"$(VERSION)"' -Iinclude $(CROSS_CPPFLAGS) $(LIBRARY_CPPFLAGS) $(CPPFLAGS)
LP_CFLAGS = -pthread -fPIC -fno-semantic-interposition -ffunction-sections -fstack-protector-strong $(WARNINGS) $(CFLAGS)
LP_LDFLAGS = -pthread -Wl,--gc-sections,--as-needed,-z,relro,-z,now $(CROSS_LDFLAGS) $(CFLAGS) $(LDFLAGS)
LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm
CLI_LIBS := -ljansson
# Asked for once, and not before `make deps` has run.
LIBRARY_CPPFLAGS = $(eval LIBRARY_CPPFLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))$(LIBRARY_CPPFLAGS)

files = $(sort $(shell find $(wildcard $1) -name '$2'))
section = $(subst .,,$(suffix $1))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIB_SOURCES := $(call files,$(FOLDERS),*.c)
CLI_SOURCES := $(filter-out cli/package/%,$(call files,cli,*.c))
MAN_PAGES := $(patsubst Documentation/man/%.md,$(BUILD)/man/%,$(wildcard Documentation/man/*.md))
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS)) $(CROSS_PREREQUISITES)

.PHONY: all deps demo man clean help
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/lineprobe $(BUILD)/liblineprobe.a $(BUILD)/liblineprobe.so ## build the program and the library, optimised, in build/

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LP_CPPFLAGS) $(LP_CFLAGS) -MMD -MP -c $< -o $@

# The compiler does not list the files that the assembler embeds.
$(BUILD)/obj/report/output/html/page.o: $(wildcard report/output/html/*.css report/output/html/script/*.js)

$(BUILD)/liblineprobe.a: $(call objects,$(LIB_SOURCES))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/liblineprobe.so: $(call objects,$(LIB_SOURCES)) session/api/lineprobe.map
	@$(CC) -shared -Wl,-soname,$(SONAME),--version-script=$(filter %.map,$^) $(LP_LDFLAGS) $(filter %.o,$^) $(LIBS) -o $@
	@ln -sf liblineprobe.so $(BUILD)/$(SONAME)

$(BUILD)/lineprobe: $(call objects,$(CLI_SOURCES)) $(BUILD)/liblineprobe.a
	$(CC) $(LP_LDFLAGS) $^ $(LIBS) $(CLI_LIBS) -o $@

man: $(MAN_PAGES) ## write the man pages from Documentation/

# The source of NAME(SECTION) is NAME.SECTION.md. Its links lead nowhere in man, so only their text stays.
# lowdown leaves a table's last column narrow, and does not indent examples.
$(BUILD)/man/%: Documentation/man/%.md | $(AFTER_DEPS)
	@mkdir -p $(@D)
	sed -E 's/\[([^][]*)\]\([^()]*\.(md|c)\)/\1/g' $< | lowdown -s -Tman --out-no-smarty -M title=$(basename $*) \
		-M section=$(call section,$*) -M date=$(VERSION) -M source=lineprobe -M volume='lineprobe manual' -o $@
	@sed -i -e 's/^\.TH .*/&\n.ad l\n.nh\n.nr HY 0/; /^tab(|) expand/{s/ expand//;n;n;s/\.$$/x./}' \
		-e 's/^\.EX$$/.RS 4\n.EX/; s/^\.EE$$/.EE\n.RE/' $@

BUILD_PACKAGES := gcc pkg-config lowdown dpkg-dev $(LIBRARY_PACKAGES) $(CROSS_PACKAGES)
TEST_PACKAGES := libcmocka-dev python3-pytest python3-pytest-xdist g++ clang libc++-dev libc++abi-dev lld mold llvm libclang-rt-dev rustc \
	golang-go gfortran musl-tools gdb linux-perf trace-cmd dwz debuginfod python3-dbg libc6-dbg libstb-dev duktape-dev \
	systemtap-sdt-dev $(if $(filter amd64,$(HOST_ARCH)),g++-aarch64-linux-gnu libc6-dev-arm64-cross) qemu-system-x86 qemu-system-arm \
	$(if $(shell grep -s bookworm /etc/os-release),,virtiofsd binutils-gold libwtmpdb0) busybox-static cpio kmod xz-utils \
	chromium fonts-dejavu-core man-db zsh time zstd procps clang-format clang-tidy flake8 shellcheck node-typescript eslint \
	node-chalk node-js-yaml node-strip-ansi node-text-table node-graceful-fs libxxhash-dev libjsmn-dev \
	$(if $(shell command -v npm),,npm) emacs-nox elpa-dap-mode sudo openssh-client libwrap0
BENCH_PACKAGES := bpftrace libqoi-dev libtinyobjloader-dev sound-theme-freedesktop $(if $(TRIPLET),qemu-user gdb-multiarch)
OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
PACKAGES := $(BUILD_PACKAGES) $(if $(filter-out all demo man install deb static,$(or $(OTHER_GOALS),check)),$(TEST_PACKAGES)) \
	$(if $(filter bench measure,$(OTHER_GOALS)),$(BENCH_PACKAGES)) $(if $(and $(TRIPLET),$(filter matrix,$(OTHER_GOALS))),qemu-user)

deps: ## install the Debian packages that the other targets on the command line need
	@cli/package/install-packages.sh $(PACKAGES)

$(BUILD)/shop: Documentation/examples/shop.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -O2 -g $< -o $@

# The capture belongs to whoever ran make, so that reading it takes no privilege.
demo: all $(BUILD)/shop ## trace a small program, through to a report
	@$(SUDO) $(BUILD)/lineprobe doctor >/dev/null || $(SUDO) $(BUILD)/lineprobe doctor
	$(SUDO) $(BUILD)/lineprobe record -o $(BUILD)/shop.data 'charge:4 order->item order->size total' -- $(BUILD)/shop
	@$(SUDO) chown $$(id -u) $(BUILD)/shop.data
	$(BUILD)/lineprobe script -i $(BUILD)/shop.data | cat
	$(BUILD)/lineprobe report -i $(BUILD)/shop.data --stdio -n -s sym,srcline,item | cat
	@echo "'$(strip $(SUDO) $(BUILD))/lineprobe doctor PROGRAM' says what can be traced on this machine."

clean: ## remove build/
	rm -rf $(BUILD)

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-11s %s\n", $$1, $$2 }' $(filter-out %.d,$(MAKEFILE_LIST))

include cli/package/install.mk
include tests/tests.mk

-include $(call files,$(BUILD)/obj /dev/null,*.d)
