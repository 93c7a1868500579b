/* Built as a library and as the program that uses it, which then has its own copy of the library's variable. */
#ifdef LIBRARY
int verbosity = 1;

int get_verbosity(void)
{
	return verbosity;
}
#else
extern int verbosity;
int get_verbosity(void);

int main(void)
{
	verbosity = 6;
	return get_verbosity() != 6;
}
#endif
