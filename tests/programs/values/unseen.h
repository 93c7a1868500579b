/* It has nothing but macros, so the debug information does not name it. */
#define SET(variable, number) ((variable) = (number))
#define GROW(variable) SET(variable, (variable)*3 + 1)
#define FAIL()                \
	do {                  \
		int kept = 5; \
		value = kept; \
	} while (0)
#define TWICE(number) ((number) + (number))
