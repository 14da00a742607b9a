/* The flags whose value is a list of pairs, with commas between its items. */
#ifndef TOOLS_LISTS_H
#define TOOLS_LISTS_H

#include "flags.h"

typedef struct list_item {
    const char *first;
    const char *second; /* after the colon */
} list_item;

typedef struct list {
    uint64_t count; /* at least 1 */
    list_item *items;
    char *text; /* which the items point into */
} list;

/* Blanks around an item are dropped, and so is a comma at the end. Bad input ends the program. */
list pairs_of(const arguments *flags, flag which);

void free_list(list *items);

#endif
