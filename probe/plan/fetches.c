/* Adds one fetch to a site's draft, or to its helper's, where there is room and the back end can make it. */
#include "lower.h"

enum { RESERVED_ARGUMENTS = 12, RESERVED_BYTES = 128, RESERVED_FOR_WITNESSES = 256, RESERVED_WIDTH = 400 };

static bool has_room(const struct lp_lowering *lowering, const struct lp_draft *draft, const struct lp_draft_fetch *new)
{
	bool keeps_reserve = !lowering->may_use_reserve;
	size_t reserve = RESERVED_BYTES + (lowering->planner->backend->runs_programs ? 0 : RESERVED_FOR_WITNESSES);
	size_t bytes = lp_fetch_bytes(&new->fetch) + keeps_reserve * reserve;
	size_t width = new->width + (keeps_reserve ? RESERVED_WIDTH : 0);

	LP_EACH(old, &draft->fetches) {
		bytes += lp_fetch_bytes(&old->fetch);
		width += old->width;
	}
	return draft->fetches.count + keeps_reserve * RESERVED_ARGUMENTS < LP_MAX_FETCHES &&
	       bytes <= LP_MAX_FIXED_BYTES && width <= draft->room;
}

static bool serves(const struct lp_fetch *old, const struct lp_fetch *new)
{
	return old->kind == new->kind && old->size == new->size && old->count == new->count &&
	       (old->type[0] == 's') == (new->type[0] == 's') && lp_term_equal(old->term, new->term);
}

static const struct lp_term *fetched(struct lp_arena *arena, size_t index, bool on_entry)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_FETCHED,
						    .moment = on_entry ? LP_ON_ENTRY : LP_NOW,
						    .number = index });
}

static bool is_on_entry(const struct lp_fetch *fetch)
{
	bool is_address = fetch->kind == LP_FETCH_STRING || fetch->count;

	return is_address ? fetch->term->moment >= LP_ON_ENTRY : fetch->term->moment != LP_NOW;
}

/* The draft whose hit makes the fetch; NULL if that would be a helper, and there can be none. */
static struct lp_draft *maker_of(const struct lp_lowering *lowering, const struct lp_fetch *fetch)
{
	if (!is_on_entry(fetch))
		return lowering->draft;

	struct lp_scope scope = lp_planner_scope(lowering->planner, lowering->draft->site);

	return lp_planner_helper(lowering->planner, &scope);
}

/* Whether each of the term's registers and loads is read at the entry, or else each is read now. */
static bool is_of_one_moment(const struct lp_term *term, bool on_entry)
{
	if (!term || (!on_entry && !term->needs_entry))
		return true;
	if (lp_term_is_read(term) && (term->moment != LP_NOW) != on_entry)
		return false;
	return is_of_one_moment(term->a, on_entry) && is_of_one_moment(term->b, on_entry) &&
	       is_of_one_moment(term->c, on_entry);
}

/* Why the draft's hit cannot make the fetch; NULL if it can. */
static const char *try_fetch(struct lp_lowering *lowering, struct lp_draft *draft, struct lp_draft_fetch *new)
{
	struct lp_planner *planner = lowering->planner;
	bool on_entry = is_on_entry(&new->fetch);

	if (!is_of_one_moment(new->fetch.term, on_entry)) {
		planner->shortfall = LP_FORGETS_ENTRY;
		return on_entry ? "it mixes values from the function's entry with later ones" : LP_BEHIND_ENTRY_VALUE;
	}

	LP_SCOPED(lp_error) *err = planner->backend->try_fetch(planner->target, draft->site, &new->fetch, &new->width);

	new->width += LP_MIN(strlen(new->field) + strlen("___raw_128"), LP_MAX_ARGUMENT_NAME);
	if (!err)
		return NULL;

	const char *reason = lp_arena_strdup(lowering->arena, err->message);

	if (err->cause == LP_UNAVAILABLE)
		return reason;
	if (planner->backend->runs_programs) {
		planner->refusal = reason;
		return "BPF cannot fetch it";
	}
	lowering->wants_bpf = true;
	planner->shortfall = reason;
	return LP_NEEDS_BPF;
}

const struct lp_term *lp_fetch_unchecked(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	if (fetch.term->kind == LP_TERM_UNKNOWN)
		return fetch.term;

	struct lp_draft *draft = maker_of(lowering, &fetch);
	bool on_entry = is_on_entry(&fetch);

	if (!draft)
		return lp_term_unknown(lowering->arena, LP_NO_HELPER);
	if (on_entry)
		role = LP_MAX(role, LP_ROLE_RAW);

	size_t index = role == LP_ROLE_PLAIN ? draft->fetches.count : 0;
	struct lp_draft_fetch new = { .fetch = fetch, .field = lowering->field, .role = role };

	while (index < draft->fetches.count && !serves(&draft->fetches.items[index].fetch, &fetch))
		index++;
	if (index == draft->fetches.count) {
		const char *refusal = try_fetch(lowering, draft, &new);

		if (refusal)
			return lp_term_unknown(lowering->arena, refusal);
		lowering->is_full |= !has_room(lowering, draft, &new);
		if (!has_room(lowering, draft, &new))
			return lp_term_unknown(lowering->arena, "no room in the event");
		LP_PUSH(&draft->fetches, new);
	}
	if (on_entry)
		lowering->draft->helper = draft;
	return fetched(lowering->arena, index, on_entry);
}

/*
 * tracefs cannot bound a string, and a hit that outgrows its buffer taints the kernel, or on older ones corrupts it.
 * A kprobe's buffer is sure to hold one string, and a uprobe's none. A lasting probe has those that the user named.
 */
bool lp_may_fetch_string(const struct lp_lowering *lowering, const struct lp_term *address, enum lp_fetch_role role)
{
	const struct lp_planner *planner = lowering->planner;
	struct lp_fetch string = lp_string_at(address);
	const struct lp_draft *draft = maker_of(lowering, &string);
	bool has_another = false;

	if (planner->backend->runs_programs || !draft || (address->kind == LP_TERM_RAW && address->text[0] != '@'))
		return true;
	LP_EACH(old, &draft->fetches) {
		if (serves(&old->fetch, &string) && role != LP_ROLE_PLAIN)
			return true;
		has_another |= old->fetch.kind == LP_FETCH_STRING;
	}
	if (!planner->options->session_group)
		return role == LP_ROLE_PLAIN && draft == lowering->draft;
	return lp_target_is_in_kernel(planner->target) && !has_another;
}
