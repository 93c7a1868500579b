/* Large address spaces, against a search of every mapping that was ever made. */
#include "unit.h"

#include "../../report/replay/space.h"

enum { MAPS = 6000, QUESTIONS = 1500, WIDTH = 1 << 20 };

static const struct lp_dso files[7];

struct range {
	uint64_t start, size;
};

static struct range ascending(uint64_t index, uint64_t *seed)
{
	return (struct range){ index * 100, 60 };
}

static struct range descending(uint64_t index, uint64_t *seed)
{
	return (struct range){ WIDTH - index * 100, 130 };
}

static struct range same_place(uint64_t index, uint64_t *seed)
{
	return (struct range){ 500, 1 + next_random(seed) % 3 };
}

static struct range nested(uint64_t index, uint64_t *seed)
{
	return (struct range){ index, 2 * (MAPS - index) };
}

static struct range overlapping(uint64_t index, uint64_t *seed)
{
	return (struct range){ next_random(seed) % WIDTH, 1 + next_random(seed) % 1000 };
}

static struct range of_all_sizes(uint64_t index, uint64_t *seed)
{
	uint64_t most = next_random(seed) % 200 ? 40 : WIDTH >> next_random(seed) % 8;

	return (struct range){ next_random(seed) % WIDTH, 1 + next_random(seed) % most };
}

static struct range at_both_ends(uint64_t index, uint64_t *seed)
{
	struct range range = { next_random(seed) % 400, 1 + next_random(seed) % 4 };

	return index % 2 ? range : (struct range){ UINT64_MAX - range.start - range.size, range.size };
}

struct step {
	struct lp_mapping mapping;
	const struct step *previous; /* in its process, or in the one that it forked from */
	struct lp_space space;	     /* just after it */
};

static const struct lp_mapping *search(const struct step *step, uint64_t first, uint64_t last)
{
	while (step && (last < step->mapping.runtime_start || first >= step->mapping.runtime_end))
		step = step->previous;
	return step ? &step->mapping : NULL;
}

struct process {
	const struct step *latest;
	uint64_t owner;
};

static void take_step(struct step *step, struct process *process, uint64_t time)
{
	struct lp_space_node *old = process->latest ? (struct lp_space_node *)process->latest->space.root : NULL;
	struct lp_space_edit edit = { .time = time, .owner = process->owner };
	struct lp_space_node *root = lp_space_map(old, &step->mapping, &edit);

	step->space = (struct lp_space){ root == old ? lp_space_share(root) : root, .time = time };
	step->previous = process->latest;
	process->latest = step;
	if (!edit.may_cover) {
		const struct lp_mapping *covered =
			search(step->previous, step->mapping.runtime_start, step->mapping.runtime_end - 1);

		assert_true(!covered || !covered->dso);
	}
}

static void check(const struct step *step, uint64_t address)
{
	const struct lp_mapping *found = lp_space_find(&step->space, address), *right = search(step, address, address);

	assert_ptr_equal(found ? found->dso : NULL, right ? right->dso : NULL);
	if (found && right)
		assert_int_equal(found->offset - found->runtime_start, right->offset - right->runtime_start);
}

static void check_pattern(struct range (*pattern)(uint64_t, uint64_t *), uint64_t steps_between_forks, uint64_t seed)
{
	LP_SCOPED_FREE struct step *steps = lp_alloc(MAPS, sizeof(*steps));
	struct process processes[3] = { 0 };

	for (uint64_t i = 0; i < MAPS; i++) {
		struct process *process = &processes[next_random(&seed) % LP_COUNT(processes)];
		struct range range = pattern(i, &seed);
		const struct lp_dso *dso = next_random(&seed) % 10 ? &files[i % LP_COUNT(files)] : NULL;

		if (next_random(&seed) % steps_between_forks == 0) {
			struct process *parent = &processes[next_random(&seed) % LP_COUNT(processes)];

			*process = (struct process){ parent->latest, 2 * i + 1 };
			parent->owner = 2 * i + 2;
		}
		steps[i].mapping =
			(struct lp_mapping){ dso, range.start, range.start + range.size, next_random(&seed) };
		take_step(&steps[i], process, i);
	}
	for (size_t i = 0; i < QUESTIONS; i++) {
		const struct step *step = &steps[next_random(&seed) % MAPS];
		const struct lp_mapping *near = &steps[next_random(&seed) % MAPS].mapping;

		check(step, near->runtime_start - next_random(&seed) % 2);
		check(step, near->runtime_end - next_random(&seed) % 2);
	}
	for (size_t i = 0; i < MAPS; i++)
		lp_space_drop((struct lp_space_node *)steps[i].space.root);
}

static void every_pattern_answers_for_every_time_and_process(void **state)
{
	static struct range (*const patterns[])(uint64_t, uint64_t *) = {
		ascending, descending, same_place, nested, overlapping, of_all_sizes, at_both_ends,
	};

	for (size_t i = 0; i < LP_COUNT(patterns); i++) {
		check_pattern(patterns[i], 5, i);
		check_pattern(patterns[i], 1000, i);
	}
}

static void mappings_side_by_side_cover_nothing(void **state)
{
	struct lp_space_node *root = NULL;

	for (uint64_t i = 0; i < MAPS; i++) {
		struct lp_space_edit edit = { .time = i };
		uint64_t start = i * 7919 % MAPS;
		struct lp_space_node *next =
			lp_space_map(root, &(struct lp_mapping){ files, start, start + 1, 0 }, &edit);

		assert_false(edit.may_cover);
		if (next != root)
			lp_space_drop(root);
		root = next;
	}
	lp_space_drop(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_pattern_answers_for_every_time_and_process),
		cmocka_unit_test(mappings_side_by_side_cover_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
