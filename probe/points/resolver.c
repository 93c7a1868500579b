/* The start and the end of one search for sites. */
#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

struct lp_error *lp_resolver_start(struct lp_resolver *resolver, struct lp_target *target, const struct lp_point *point,
				   const struct lp_resolve_options *options, struct lp_sites *sites)
{
	struct lp_error *err = target->code ? NULL : lp_code_new(target->binary, &target->code);

	*resolver = (struct lp_resolver){ .target = target,
					  .binary = target->binary,
					  .index = target->index,
					  .code = target->code,
					  .point = point,
					  .options = options,
					  .sites = sites,
					  .notices = target->notices };
	return err;
}

void lp_resolver_release(struct lp_resolver *resolver)
{
	lp_error_free(resolver->refusal);
	lp_release_landmarks(resolver);
	LP_EACH(copies, &resolver->copies.values)
		LP_RELEASE((struct lp_routines *)*copies);
	lp_map_release(&resolver->copies);
	lp_release_equations(resolver);
	lp_release_syntaxes(resolver);
	lp_sources_free(resolver->sources);
	LP_RELEASE(&resolver->known_rows);
}
