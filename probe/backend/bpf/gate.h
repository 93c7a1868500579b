/* The code of a site's gate. */
#pragma once

#include "generator.h"

/* Not yet created. */
struct lp_bpf_map lp_gate_map(void);

/* Goes on if the hit is to be sent. An entry jumps to `lost` if there is no room to remember its call. */
struct lp_error *lp_emit_gate(struct lp_generator *generator, const struct lp_bpf_map *map, const struct lp_gate *gate,
			      struct lp_bpf_label rejected, struct lp_bpf_label lost);
