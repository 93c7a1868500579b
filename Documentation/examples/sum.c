/* sum SPEC COMMAND...: runs a command, and adds up the spec's field named "value". */
#include <lineprobe/lineprobe.h>

#include <inttypes.h>
#include <stdio.h>

static bool add(struct lp_hit *hit, void *context)
{
	int64_t *sum = context, value;

	if (lp_value_get_signed(lp_value_get_member(lp_hit_get_fields(hit), "value"), &value))
		*sum += value;
	return true;
}

int main(int argc, char **argv)
{
	struct lp_spec *spec = NULL;
	struct lp_tracer *tracer = NULL;
	int64_t sum = 0;

	if (argc < 3)
		return 2;
	struct lp_error *err = lp_spec_parse(argv[1], &spec);

	if (!err)
		err = lp_tracer_for_command(argv + 2, 0, &tracer);
	if (!err)
		err = lp_tracer_add(tracer, spec, NULL);
	if (!err)
		err = lp_tracer_run(tracer, add, &sum);
	if (err)
		fprintf(stderr, "%s\n", lp_error_get_message(err));
	else
		printf("sum %" PRId64 ", %" PRIu64 " hits lost\n", sum, lp_tracer_get_lost(tracer));
	int status = err ? 1 : lp_tracer_get_status(tracer);

	lp_error_free(err);
	lp_tracer_free(tracer);
	lp_spec_free(spec);
	return status;
}
