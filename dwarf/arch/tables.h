/* The architectures that are known, each defined in the file of its name. */
#pragma once

#include "internal/dwarf/arch.h"

extern const struct lp_arch lp_arch_x86_64, lp_arch_arm64, lp_arch_i386;
