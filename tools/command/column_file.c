#include "column_file.h"

#include "fail.h"
#include "numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_FILE_MIB = 32
};

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SEPARATORS ",;\t"

static char *read_text(flag which, const char *path) {
    const size_t most = (size_t)MOST_FILE_MIB << 20;
    char *text = allocated(calloc(most + 2, 1));
    FILE *file = fopen(path, "re");
    size_t size = file != NULL ? fread(text, 1, most + 1, file) : 0;
    if (file == NULL || ferror(file)) {
        refuse("%s: could not read %s: %s", FLAGS[which].name, path, strerror(errno));
    }
    (void)fclose(file);
    if (size > most) {
        refuse("%s: %s is larger than %d MiB", FLAGS[which].name, path, MOST_FILE_MIB);
    }
    if (strlen(text) != size) {
        refuse("%s: %s is not UTF-8 text", FLAGS[which].name, path);
    }
    return text;
}

static char *strip(char *text, const char *before, const char *after) {
    text += strspn(text, before);
    size_t length = strlen(text);
    while (length > 0 && strchr(after, text[length - 1]) != NULL) {
        text[--length] = '\0';
    }
    return text;
}

/* Ends the line, and moves `rest` to the next, or to NULL after the last. */
static char *take_line(char **rest) {
    char *end = *rest + strcspn(*rest, "\r\n");
    bool has_two_marks = end[0] == '\r' && end[1] == '\n';
    char *line = strsep(rest, "\r\n");
    if (has_two_marks) {
        ++*rest;
    }
    return strip(line, " \t[", " ]" SEPARATORS);
}

/* A spreadsheet's error is # and then capitals, in any language: #N/A, #DIV/0!, #WERT!. In other
 * alphabets only its marks tell it from a word. Some feeds add a reason after #N/A. */
static bool is_comment(const char *line) {
    if (*line != '#' || strncasecmp(line, "#N/A", strlen("#N/A")) == 0) {
        return false;
    }
    size_t length = strcspn(line, SEPARATORS);
    bool has_sign = strcspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/!?") < length;
    return !has_sign || strcspn(line, " abcdefghijklmnopqrstuvwxyz") < length;
}

/* Words, unless a program writes them for a number that it does not have. */
static bool is_heading(const char *line) {
    static const char *const missing[] = {"nan",   "n/a", "n.a.", "na",       "null",
                                          "none",  "nil", "inf",  "infinity", "missing",
                                          "error", "err", "true", "false"};
    line += *line == '"';
    size_t length = strcspn(line, "\":" SEPARATORS);
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++) {
        if (strlen(missing[i]) == length && strncasecmp(line, missing[i], length) == 0) {
            return false;
        }
    }
    return isalpha((unsigned char)*line) ||
           (unsigned char)*line >= 0xC3; /* or a letter such as σ */
}

/* Returns the new end of the list. */
static char *append_cells(char *end, char *line, const char *place) {
    /* Beside another separator, a comma is part of a cell. */
    const char *separators = strpbrk(line, ";\t") != NULL ? ";\t" : ",";
    bool is_row = strpbrk(line, separators) != NULL;
    for (uint64_t column = 1; line != NULL; column++) {
        char *cell = strip(strsep(&line, separators), " \"", " \"");
        char name[128];
        (void)snprintf(name, sizeof name, "cell %" PRIu64 " in %s", column, place);
        parse_number(is_row ? name : place, cell);
        end = stpcpy(stpcpy(end, cell), ",");
    }
    return end;
}

char *read_column(const arguments *flags, flag which) {
    char *text = read_text(which, text_of(flags, which));
    size_t mark = strlen(BYTE_ORDER_MARK);
    char *rest = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    char *numbers = allocated(calloc(strlen(text) + 2, 1));
    char *end = numbers;
    uint64_t lines = 0; /* that are neither empty nor comments */
    char first_row[160] = "";
    for (uint64_t number = 1; rest != NULL; number++) {
        char *line = take_line(&rest);
        if (*line == '\0' || is_comment(line) || (lines++ == 0 && is_heading(line))) {
            continue;
        }
        char place[64];
        (void)snprintf(place, sizeof place, "line %" PRIu64 " of %s", number, FLAGS[which].name);
        if (*first_row == '\0' && strpbrk(line, SEPARATORS) != NULL) {
            (void)snprintf(first_row, sizeof first_row, "%s is \"%.60s\"", place, line);
        }
        if (*first_row != '\0' && end > numbers) {
            refuse("%s, but the file needs one column, with a point in each decimal", first_row);
        }
        end = append_cells(end, line, place);
    }
    if (end == numbers) {
        refuse("%s: %s has no numbers", FLAGS[which].name, text_of(flags, which));
    }
    free(text);
    return numbers;
}
