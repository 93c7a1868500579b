/* Telling the calls of one function apart, by where their frames lie on the stack. */
#pragma once

#include "internal/report/spans.h"

enum lp_frame_source { LP_FRAMES_UNKNOWN, LP_FRAMES_IN_FIELD, LP_FRAMES_IN_REGISTERS };

enum lp_frame_source lp_frame_source_of(const struct lp_event *from, const struct lp_event *to);

/* An address within the frame of the hit's call, or 0 where it is not known. */
uint64_t lp_hit_frame(struct lp_hit *hit, enum lp_frame_source source);
