/* watch PID: prints hits in a running process. A line "+SPEC" on standard input adds a probe, and "-EVENT" removes it.
 */
#define _POSIX_C_SOURCE 200809L
#include <lineprobe/lineprobe.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print(struct lp_hit *hit, void *context)
{
	char *fields = lp_value_to_json(lp_hit_get_fields(hit));

	(void)context;
	printf("%s %s\n", lp_hit_get_event(hit), fields);
	free(fields);
	return true;
}

static void obey(struct lp_tracer *tracer, const char *order)
{
	struct lp_spec *spec = NULL;
	const char *event = order + 1;
	struct lp_error *err =
		order[0] == '+' ? lp_spec_parse(order + 1, &spec) : lp_tracer_remove_probe(tracer, event);

	if (spec)
		err = lp_tracer_add_probe(tracer, spec, NULL, &event);
	if (err)
		printf("! %s\n", lp_error_get_message(err));
	else
		printf("%c %s\n", order[0], event);
	lp_error_free(err);
	lp_spec_free(spec);
}

int main(int argc, char **argv)
{
	struct pollfd input = { 0, POLLIN, 0 };
	struct lp_tracer *tracer = NULL;
	char order[1024];

	if (argc != 2)
		return 2;
	setvbuf(stdin, NULL, _IONBF, 0);
	setvbuf(stdout, NULL, _IOLBF, 0);
	struct lp_error *err = lp_tracer_for_process((int)strtol(argv[1], NULL, 10), LP_TRACER_BUDGET, &tracer);

	if (!err)
		err = lp_tracer_open(tracer, print, NULL);
	while (!err && lp_tracer_poll(tracer, 40)) {
		if (poll(&input, 1, 0) <= 0)
			continue;
		if (!fgets(order, sizeof(order), stdin))
			break;
		order[strcspn(order, "\n")] = '\0';
		if (order[0])
			obey(tracer, order);
	}
	if (!err)
		err = lp_tracer_close(tracer);
	if (err)
		fprintf(stderr, "%s\n", lp_error_get_message(err));
	else if (lp_tracer_get_observed(tracer) < 1)
		printf("observed %g of the time\n", lp_tracer_get_observed(tracer));
	int status = err ? 1 : 0;

	lp_error_free(err);
	lp_tracer_free(tracer);
	return status;
}
