# `make ARCH=arm64 ...` or ARCH=amd64 builds for that processor, in build/ARCH, against Debian's libraries for it.
# They are downloaded once, unless SYSROOT names a tree that has them.
HOST_ARCH := $(if $(filter aarch64,$(shell uname -m)),arm64,amd64)
# Kernel developers have ARCH in their environment.
TARGET_ARCH := $(if $(filter command line,$(origin ARCH)),$(subst x86_64,amd64,$(subst aarch64,arm64,$(ARCH))),$(HOST_ARCH))
STRIP := strip

ifeq ($(filter amd64 arm64,$(TARGET_ARCH)),)
$(error ARCH is amd64 or arm64, not '$(ARCH)')
endif

ifneq ($(TARGET_ARCH),$(HOST_ARCH))
TRIPLET := $(if $(filter arm64,$(TARGET_ARCH)),aarch64,x86_64)-linux-gnu
BUILD ?= build/$(TARGET_ARCH)
SYSROOT ?= $(abspath $(BUILD))/sysroot-$(firstword $(shell echo $(LIBRARY_PACKAGES) | cksum))
CC := $(TRIPLET)-gcc
AR := $(TRIPLET)-ar
STRIP := $(TRIPLET)-strip
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig pkg-config

# The compiler would look in its own copy of the C library first.
CROSS_CPPFLAGS := --sysroot=$(SYSROOT) -isystem $(SYSROOT)/usr/include/$(TRIPLET) -isystem $(SYSROOT)/usr/include
CROSS_LDFLAGS := --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/$(TRIPLET) -L$(SYSROOT)/usr/lib/$(TRIPLET)
CROSS_SHLIBDEPS := -L$(SYSROOT)/shlibs -l$(SYSROOT)/usr/lib/$(TRIPLET) -l$(SYSROOT)/usr/lib
CROSS_PACKAGES := gcc-$(subst _,-,$(TRIPLET)) libc6-dev-$(TARGET_ARCH)-cross python3
CROSS_PREREQUISITES := $(SYSROOT)

$(SYSROOT): | $(filter deps,$(MAKECMDGOALS))
	python3 -B cli/package/archive.py $(TARGET_ARCH) $@ $(LIBRARY_PACKAGES)
endif
