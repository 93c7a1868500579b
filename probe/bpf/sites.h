/* How a BPF program learns from the instruction pointer which site was hit. */
#pragma once

#include "internal/probe/condition.h"

/* A file may be loaded at any page, so of a uprobe's address only these bits are known beforehand. */
enum { LP_PAGE_OFFSET_MASK = 0xfff };
