/* A function that is all on one line. */

/* clang-format off */
__attribute__((noinline)) int twice(int number) { return 2 * number; }
/* clang-format on */

int main(int argc, char **argv)
{
	return twice(argc) != 2;
}
