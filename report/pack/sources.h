/* The sections that hold source lines: a path, then pairs of a line's number and its text, by rising number. */
#pragma once

#include "internal/report/pack.h"

#define LP_SOURCE_SECTION "source"
