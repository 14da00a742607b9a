/* What the scripts in tools/completion ask for. */
#ifndef TOOLS_COMPLETION_H
#define TOOLS_COMPLETION_H

/* Prints each word that may follow these, on a line with any help. It prints none where a number or
 * a file's name follows. `words` ends with NULL. */
void print_completions(char *const *words);

#endif
