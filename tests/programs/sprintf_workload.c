/* Formats numbers and text with stb_sprintf: real code that is small enough to probe whole under an emulator. */
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>
#include <stdio.h>

int main(void)
{
	char line[512];

	for (long long n = -7, round = 0; round < 8; round++, n = n * -131 + 5) {
		double real = (double)n / 37;

		stbsp_snprintf(line, sizeof(line), "%lld %'lld %+012lld %#llx %llo %llb %$lld %hhd %c", n, n, n, n, n,
			       n, n, (int)n, 'a' + (int)round);
		puts(line);
		stbsp_sprintf(line, "%f %.3e %g %a %'20.2f %-12.*s| %8s %%", real, real, real * 1e-9, real, real,
			      (int)round, "lineprobe", "x");
		puts(line);
	}
	return 0;
}
