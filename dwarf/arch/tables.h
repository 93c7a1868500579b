#pragma once

#include "internal/dwarf/arch.h"

extern const struct lp_arch lp_arch_x86_64, lp_arch_arm64;
