/* local_numbers SPEC COMMAND: prints the fields of each hit, then a number in the environment's locale. */
#include <lineprobe/lineprobe.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static bool print_hit(struct lp_hit *hit, void *context)
{
	char *json = lp_value_to_json(lp_hit_get_fields(hit));

	(void)context;
	puts(json);
	free(json);
	return true;
}

int main(int argc, char **argv)
{
	struct lp_spec *spec;
	struct lp_tracer *tracer;

	setlocale(LC_NUMERIC, "");
	if (argc < 3 || lp_spec_parse(argv[1], &spec) || lp_tracer_for_command(argv + 2, 0, &tracer) ||
	    lp_tracer_add(tracer, spec, NULL) || lp_tracer_run(tracer, print_hit, NULL))
		return 1;
	printf("%.1f\n", 0.5);
	return 0;
}
