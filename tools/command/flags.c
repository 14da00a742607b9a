/* getopt_long is not used, because it accepts abbreviations, which a new flag would break. */
#include "flags.h"

#include "fail.h"
#include "numbers.h"

#include <stdlib.h>
#include <string.h>

static bool is_spelt(const char *name, const char *word) {
    size_t length = strcspn(word, "=");
    return name != NULL && strlen(name) == length && strncmp(name, word, length) == 0;
}

/* FLAG_END if the word names none. */
static flag find_flag(const char *word) {
    if (is_spelt("--noise-multiplier", word)) {
        return FLAG_SIGMA;
    }
    if (strcmp(word, "-h") == 0) {
        return FLAG_HELP;
    }
    flag which = 0;
    while (which < FLAG_END && !is_spelt(FLAGS[which].name, word)) {
        which++;
    }
    return which;
}

static _Noreturn void refuse_word(const char *command, const char *word, flag previous) {
    char *dashed = allocated(strdup(word));
    for (char *at = strchr(dashed, '_'); at != NULL; at = strchr(at, '_')) {
        *at = '-';
    }
    if (find_flag(dashed) < FLAG_END) {
        int length = (int)strcspn(word, "=");
        refuse("\"%.*s\" is not a flag; write %.*s", length, word, length, dashed);
    }
    free(dashed);
    bool follows_value = previous < FLAG_END && FLAGS[previous].value != NULL;
    if (follows_value && strncmp(word, "--", 2) != 0) {
        refuse("\"%s\" is not a flag; if it belongs to %s, put the whole value in quotes", word,
               FLAGS[previous].name);
    }
    refuse("\"%.*s\" is not a flag; see dpamp %s --help", (int)strcspn(word, "="), word, command);
}

arguments parse_arguments(const char *command, flag_set accepted, char *const *words) {
    arguments flags = {0};
    flag previous = FLAG_END;
    for (; *words != NULL && !has(&flags, FLAG_HELP); words++) {
        size_t length = strcspn(*words, "=");
        flag which = find_flag(*words);
        if (which == FLAG_END) {
            refuse_word(command, *words, previous);
        }
        previous = which;
        const char *name = FLAGS[which].name;
        if ((accepted & flag_bit(which)) == 0) {
            refuse("%s does not apply to dpamp %s", name, command);
        }
        if (has(&flags, which)) {
            refuse("%s is given twice", name);
        }
        const char *value = (*words)[length] == '=' ? *words + length + 1 : NULL;
        if (FLAGS[which].value == NULL && value != NULL) {
            refuse("%s takes no value", name);
        }
        if (FLAGS[which].value != NULL && value == NULL) {
            value = *++words;
            if (value == NULL || strncmp(value, "--", 2) == 0) {
                refuse("%s needs a value", name);
            }
        }
        flags.given |= flag_bit(which);
        flags.values[which] = value;
    }
    return flags;
}

const char *text_of(const arguments *flags, flag which) {
    if (flags->values[which] == NULL) {
        refuse("%s is needed", FLAGS[which].name);
    }
    return flags->values[which];
}

double number_of(const arguments *flags, flag which) {
    return parse_number(FLAGS[which].name, text_of(flags, which));
}

double amount_of(const arguments *flags, flag which) {
    return parse_amount(FLAGS[which].name, text_of(flags, which));
}

uint64_t bytes_of(const arguments *flags, flag which) {
    return parse_bytes(FLAGS[which].name, text_of(flags, which));
}

double seconds_of(const arguments *flags, flag which) {
    return parse_seconds(FLAGS[which].name, text_of(flags, which));
}

uint64_t count_of(const arguments *flags, flag which) {
    return parse_count(FLAGS[which].name, text_of(flags, which));
}

int choice_of(const arguments *flags, flag which, const char *first, const char *second) {
    const char *word = text_of(flags, which);
    if (strcmp(word, first) != 0 && strcmp(word, second) != 0) {
        refuse("%s is \"%s\", but must be %s or %s", FLAGS[which].name, word, first, second);
    }
    return strcmp(word, second) == 0;
}

void refuse_with(const arguments *flags, flag which, flag_set others) {
    flag_set conflicts = flags->given & others & ~flag_bit(which);
    if (has(flags, which) && conflicts != 0) {
        refuse("%s cannot be combined with %s", FLAGS[which].name,
               FLAGS[first_flag(conflicts)].name);
    }
}

void refuse_without(const arguments *flags, flag which, flag needed) {
    if (has(flags, which) && !has(flags, needed)) {
        refuse("%s needs %s", FLAGS[which].name, FLAGS[needed].name);
    }
}
