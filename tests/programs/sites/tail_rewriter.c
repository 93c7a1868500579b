/* Calls into a library, and then opens it for writing. */
#include <fcntl.h>

int apply_abs(int n);

int main(int argc, char **argv)
{
	return apply_abs(argc) != 6 || open(argv[1], O_WRONLY) < 0;
}
