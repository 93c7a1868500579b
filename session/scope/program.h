/* Which files a command will run, known before it starts. */
#pragma once

#include "internal/base/text.h"
#include "internal/base/vector.h"

/* The file that a shell would execute for this word, for the caller to free. */
struct lp_error *lp_command_path(const char *word, char **ret);

/* The same; but for a script, its interpreter. */
struct lp_error *lp_program_of_command(const char *word, char **ret);

/* The libraries that the loader would give the program, in its order. The paths borrow from listing. */
void lp_program_libraries(const char *program, struct lp_text *listing, struct lp_strings *paths);
