/* resolve FILE SPEC: lists the places where a spec's probes would go. */
#include <lineprobe/lineprobe.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct lp_spec *spec = NULL;
	struct lp_probe *probe = NULL;

	if (argc != 3)
		return 2;
	struct lp_error *err = lp_spec_parse(argv[2], &spec);

	if (!err)
		err = lp_probe_resolve(spec, argv[1], &probe);
	lp_spec_free(spec);
	if (err) {
		fprintf(stderr, "column %zu: %s\n", lp_error_get_column(err), lp_error_get_message(err));
		lp_error_free(err);
		return 1;
	}
	for (size_t site = 0; site < lp_probe_get_site_count(probe); site++) {
		unsigned int line;
		const char *file = lp_probe_get_file(probe, site, &line);

		printf("0x%" PRIx64 " %s:%u\n", lp_probe_get_address(probe, site), file ? file : "?", line);
	}
	lp_probe_free(probe);
	return 0;
}
