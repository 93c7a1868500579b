/* The last step of assembling. */
#pragma once

#include "internal/tracefs/bpf.h"

/* Fills in the jumps and the maps, which must have been created by now. */
struct lp_error *lp_bpf_link(struct lp_bpf_code *code);
