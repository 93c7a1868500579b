/* Plans in the syntax of tracefs. */
#pragma once

#include "internal/probe/backend.h"

/* As in struct lp_backend. Room and widths are characters of a definition. */
struct lp_error *lp_definition_room(struct lp_target *target, const struct lp_site *site, size_t *room);
struct lp_error *lp_definition_width(struct lp_target *target, const struct lp_site *site, const struct lp_fetch *fetch,
				     size_t *width);
