#include "lists.h"

#include "fail.h"
#include "numbers.h"

#include <stdlib.h>
#include <string.h>

list pairs_of(const arguments *flags, flag which) {
    list found = {.text = allocated(strdup(text_of(flags, which)))};
    found.items = allocated(calloc(strlen(found.text) + 1, sizeof *found.items));
    char *rest = dpi_trim(found.text);
    do {
        char *item = strsep(&rest, ",");
        char *colon = strchr(item, ':');
        if (colon == NULL || strchr(colon + 1, ':') != NULL) {
            refuse("%s has \"%s\", but needs %s with %s", FLAGS[which].name, item,
                   FLAGS[which].value,
                   colon == NULL ? "a colon in each pair and a point in each decimal"
                                 : "a comma between pairs");
        }
        *colon = '\0';
        found.items[found.count++] = (list_item){dpi_trim(item), dpi_trim(colon + 1)};
    } while (rest != NULL && *rest != '\0');
    return found;
}

void free_list(list *items) {
    free(items->items);
    free(items->text);
}
