/* walk CAPTURE: prints each hit's fields and stack. */
#include <lineprobe/lineprobe.h>

#include <stdio.h>
#include <stdlib.h>

static bool print(struct lp_hit *hit, void *context)
{
	char *fields = lp_value_to_json(lp_hit_get_fields(hit));

	(void)context;
	printf("%s %s", lp_hit_get_event(hit), fields);
	free(fields);
	for (size_t frame = 0; frame < lp_hit_get_frame_count(hit); frame++) {
		const char *function = lp_hit_get_function(hit, frame);

		printf(" < %s", function ? function : "?");
	}
	putchar('\n');
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	struct lp_error *err = lp_capture_for_each_hit(argv[1], print, NULL, NULL);

	if (!err)
		return 0;
	fprintf(stderr, "%s\n", lp_error_get_message(err));
	lp_error_free(err);
	return 1;
}
