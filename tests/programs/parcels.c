/* parcels COUNT: weighs that many parcels, and then says where and as whom it ran. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct parcel {
	const char *label;
	struct {
		int width, height;
	} size;
	short stamps[3];
};

volatile long total;

__attribute__((noinline)) long weigh(const struct parcel *parcel, long number)
{
	long area = parcel->size.width * parcel->size.height;

	/* a line with no code */
	total += area + number; /* the weighing */
	return area;
}

int main(int argc, char **argv)
{
	char folder[4096];

	for (long number = 0; number < atol(argv[1]); number++)
		weigh(&(struct parcel){ "thé \"vert\"", { 3, 4 }, { 7, 8, 9 } }, number);
	printf("%s %d %s\n", getcwd(folder, sizeof(folder)), getuid(), getenv("GREETING") ?: "unset");
	return 3;
}
