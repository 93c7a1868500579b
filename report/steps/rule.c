/* The section that tells a reader how the probes of `steps` belong together. */
#include "steps.h"

void lp_step_rule_encode(const struct lp_step_rule *rule, struct lp_text *out)
{
	lp_write_string(out, rule->entry);
	lp_write_string(out, rule->lines);
	lp_write_string(out, rule->end);
	lp_write_string(out, rule->condition);
	lp_write_uleb(out, rule->needs_end);
	lp_write_uleb(out, rule->depth);
	lp_write_uleb(out, rule->shared_sites.count);
	LP_EACH(site, &rule->shared_sites) {
		lp_write_uleb(out, site->link_address);
		lp_write_uleb(out, site->kind);
		lp_write_uleb(out, site->line);
		lp_write_uleb(out, site->inline_depth);
	}
}

bool lp_step_rule_decode(struct lp_bytes untrusted, struct lp_step_rule *rule)
{
	struct lp_cursor in = { .rest = untrusted };

	rule->entry = lp_read_string(&in);
	rule->lines = lp_read_string(&in);
	rule->end = lp_read_string(&in);
	rule->condition = lp_read_string(&in);
	rule->needs_end = lp_read_uleb(&in);
	rule->depth = lp_read_uleb(&in);
	for (uint64_t left = lp_read_uleb(&in); left && !in.overrun; left--) {
		struct lp_shared_site *site = LP_PUSH(&rule->shared_sites, { .link_address = lp_read_uleb(&in) });

		site->kind = lp_read_uleb(&in);
		site->line = lp_read_uleb(&in);
		site->inline_depth = lp_read_uleb(&in);
	}
	return !in.overrun;
}
