/* The counts of `lines`, printed. */
#pragma once

#include "internal/session/lines.h"

void cli_lines_text(const struct lp_line_counts *counts, uint64_t lost, bool colour, struct lp_text *out);
void cli_lines_json(const struct lp_line_counts *counts, uint64_t lost, struct lp_text *out);
