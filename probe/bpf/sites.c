#include "sites.h"

bool lp_bpf_tells_apart(const struct lp_target *target, const struct lp_site *a, const struct lp_site *b)
{
	uint64_t known_bits = target->kind == LP_TARGET_FILE ? LP_PAGE_OFFSET_MASK : UINT64_MAX;

	/* A return probe fires in the caller. */
	if (a->kind == LP_SITE_RETURN || b->kind == LP_SITE_RETURN)
		return false;
	return (a->link_address ^ b->link_address) & known_bits;
}
