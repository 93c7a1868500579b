/*
 * Remembers the helper hit of each call that is under way. Calls are told apart by their frames and not by nesting,
 * so longjmp, exceptions, signal stacks and coroutines need no special care: a new call simply replaces the old.
 */
#include "evaluate.h"

#include "internal/base/map.h"

/* Calls that have ended are swept out whenever the rest have doubled. Past the most, live ones go too. */
enum { FIRST_SWEEP = 4096, MAX_CALLS = 1 << 17 };

struct call_key {
	const struct lp_catalog_probe *probe;
	uint64_t frame;
	uint32_t pair, owner; /* a thread, or a process */
};

struct call {
	struct lp_text arguments; /* empty once it has returned */
	uint64_t born;		  /* by the pairing's clock */
};

struct lp_pairing {
	struct lp_map calls;
	struct lp_map deaths; /* when each thread was last forgotten */
	uint64_t clock;
	size_t survivors; /* of the last sweep */
	int64_t open_gaps;
	struct lp_arena scratch;
};

struct lp_pairing *lp_pairing_new(void)
{
	struct lp_pairing *pairing = LP_NEW(struct lp_pairing);

	pairing->calls = LP_MAP_OF(struct call);
	pairing->deaths = LP_MAP_OF(uint64_t);
	return pairing;
}

static bool is_live(const struct lp_pairing *pairing, const struct call *call, uint32_t owner)
{
	const uint64_t *death = lp_map_find(&pairing->deaths, &owner, sizeof(owner));

	return call->arguments.size && (!death || *death < call->born);
}

static void sweep(struct lp_pairing *pairing, size_t most_kept)
{
	struct lp_map old = pairing->calls;

	pairing->calls = LP_MAP_OF(struct call);
	LP_EACH(value, &old.values) {
		struct call *call = *value;
		const struct call_key *key = lp_map_key(&old, call, NULL);

		if (pairing->calls.values.count < most_kept && is_live(pairing, call, key->owner))
			*(struct call *)lp_map_insert(&pairing->calls, key, sizeof(*key), NULL) = *call;
		else
			lp_text_release(&call->arguments);
	}
	lp_map_release(&old);
	lp_map_release(&pairing->deaths);
	pairing->survivors = pairing->calls.values.count;
}

static void sweep_if_due(struct lp_pairing *pairing)
{
	if (pairing->calls.values.count + pairing->deaths.values.count >= FIRST_SWEEP + 2 * pairing->survivors)
		sweep(pairing, MAX_CALLS);
}

static void keep_arguments(const struct lp_raw_hit *hit, struct lp_text *out)
{
	uint32_t count = hit->argument_count;
	size_t offset = sizeof(count) + count * sizeof(struct lp_kept_argument);

	out->size = 0;
	lp_text_bytes(out, &count, sizeof(count));
	for (const struct lp_fetched *fetched = hit->arguments; count--; fetched++) {
		bool is_whole = !fetched->bytes.size || !lp_raw_hit_cut(hit, fetched->bytes);
		struct lp_kept_argument kept = { fetched->number, offset, is_whole ? fetched->bytes.size : 0 };

		lp_text_bytes(out, &kept, sizeof(kept));
		offset += fetched->bytes.size;
	}
	for (size_t i = 0; i < hit->argument_count; i++)
		lp_text_bytes(out, hit->arguments[i].bytes.data, hit->arguments[i].bytes.size);
}

static void enter(struct lp_pairing *pairing, const struct call_key *key, const struct lp_raw_hit *hit)
{
	sweep_if_due(pairing);

	struct call *call = lp_map_insert(&pairing->calls, key, sizeof(*key), NULL);

	call->born = ++pairing->clock;
	keep_arguments(hit, &call->arguments);
}

/* A raised guard is kept as a call of pair 0. True if the hit is a stray, or only serves the guard. */
static bool follow_guard(struct lp_pairing *pairing, struct call_key key, enum lp_guard_role role,
			 const struct lp_raw_hit *hit)
{
	key.pair = 0;
	if (role == LP_GUARD_RAISE) {
		enter(pairing, &key, hit);
		return true;
	}

	struct call *raised = lp_map_find(&pairing->calls, &key, sizeof(key));

	if (raised && role == LP_GUARD_LIFT)
		raised->arguments.size = 0;
	return role == LP_GUARD_LIFT || (raised && is_live(pairing, raised, key.owner));
}

void lp_pairing_feed(struct lp_pairing *pairing, struct lp_raw_hit *hit)
{
	const struct lp_catalog_site *site = lp_raw_hit_site(hit);

	hit->entry = (struct lp_bytes){ 0 };
	if (!site || !site->recipes->frame)
		return;

	const struct lp_recipes *recipes = site->recipes;
	struct lp_evaluation evaluation = { hit, site, &pairing->scratch, "" };
	struct call_key key = { .probe = hit->event->probe,
				.pair = recipes->pair,
				.owner = recipes->pairs_across_threads ? hit->pid : hit->tid };

	lp_arena_reset(&pairing->scratch);
	if (!lp_evaluate(&evaluation, recipes->frame, &key.frame))
		return;
	hit->is_stray = recipes->guard_role && follow_guard(pairing, key, recipes->guard_role, hit);
	if (hit->is_stray || !recipes->pair)
		return;
	if (hit->event->is_helper) {
		enter(pairing, &key, hit);
		return;
	}

	struct call *call = lp_map_find(&pairing->calls, &key, sizeof(key));

	if (!call || pairing->open_gaps || !is_live(pairing, call, key.owner))
		return;
	hit->entry = (struct lp_bytes){ (const uint8_t *)call->arguments.data, call->arguments.size };
	if (lp_site_kind_is_return(site->kind))
		call->arguments.size = 0; /* its bytes stay until the next helper hit */
}

void lp_pairing_forget_thread(struct lp_pairing *pairing, uint32_t tid)
{
	if (!pairing->calls.values.count)
		return;
	*(uint64_t *)lp_map_insert(&pairing->deaths, &tid, sizeof(tid), NULL) = ++pairing->clock;
	sweep_if_due(pairing);
}

void lp_pairing_note_loss(struct lp_pairing *pairing, int gap_step)
{
	pairing->open_gaps = LP_MAX(pairing->open_gaps + gap_step, 0);
	sweep(pairing, 0);
}

void lp_pairing_free(struct lp_pairing *pairing)
{
	if (!pairing)
		return;
	sweep(pairing, 0);
	lp_arena_release(&pairing->scratch);
	free(pairing);
}
