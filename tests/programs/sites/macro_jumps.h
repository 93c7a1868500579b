/* It has nothing but macros, so the debug information does not name it. */
#define TRY(expression)                     \
	({                                  \
		long result = (expression); \
		if (result < 0)             \
			return result;      \
		result;                     \
	})
#define CHECKED(number) (TRY((number)-1) + 1)
#define OR_NEXT(expression)                 \
	({                                  \
		long result = (expression); \
		if (!result)                \
			continue;           \
		result;                     \
	})
#define bail_if(test) \
	if (test)     \
	goto out
#define REQUIRE(test)              \
	do {                       \
		if (!(test))       \
			return -1; \
	} while (0)
#define SKIP_IF(test) \
	if (test)     \
	continue
