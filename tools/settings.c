/* Usage: settings markdown|python. Prints the rows of the manual's page on the settings, or the
 * keywords of the Python package, from the library's table. */
#include "plan/table.h"

#include <stdio.h>
#include <string.h>

static void print_page_row(const dpi_setting *row) {
    printf("| `%s`", row->name);
    if (row->placeholder != NULL && row->type != DPI_CHOICE) {
        printf(" %s", row->placeholder);
    }
    printf(" | %s | ", row->help);
    if (row->most > 0 && strcmp(row->name, "epochs") != 0) { /* Its range is that of repeats. */
        printf("%g..%g", row->least, row->most);
    }
    printf(" | ");
    if (row->key == NULL) {
        printf("none");
    } else if (row->group != NULL) {
        printf("`%s.%s`", row->group, row->key);
    }
    printf(" |\n");
}

static const char *python_type(const dpi_setting *row) {
    static const char *const types[] = {
        [DPI_COUNT] = "int",  [DPI_NUMBER] = "float",   [DPI_AMOUNT] = "float",
        [DPI_SIZE] = "float", [DPI_SWITCH] = "bool",    [DPI_CHOICE] = "str",
        [DPI_WORD] = "str",   [DPI_LIST] = "ArrayLike", [DPI_PAIRS] = "Pairs"};
    if (row->type == DPI_AMOUNT && row->words[0] != NULL) {
        return "float | str";
    }
    return strcmp(row->name, "epochs") == 0 ? "float" : types[row->type];
}

int main(int argc, char **argv) {
    bool is_python = argc > 1 && strcmp(argv[1], "python") == 0;
    if (!is_python) {
        printf("| Setting | Meaning | Range | Key |\n|---|---|---|---|\n");
    }
    DPI_EACH_SETTING (row) {
        if (row->name != NULL && is_python) {
            printf("    %s: %s | None\n", row->name, python_type(row));
        } else if (row->name != NULL) {
            print_page_row(row);
        }
    }
    return 0;
}
