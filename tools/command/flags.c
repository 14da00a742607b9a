/* getopt_long is not used, because it accepts abbreviations, which a new flag would break. */
#include "flags.h"

#include "fail.h"
#include "numbers.h"

#include <string.h>

static flag find_flag(const char *command, const char *word, size_t length) {
    for (flag which = 0; which < FLAG_END; which++) {
        if (strlen(FLAGS[which].name) == length && strncmp(FLAGS[which].name, word, length) == 0) {
            return which;
        }
    }
    if (strcmp(word, "-h") == 0) {
        return FLAG_HELP;
    }
    refuse("\"%.*s\" is not a flag; see dpamp %s --help", (int)length, word, command);
}

arguments parse_arguments(const char *command, flag_set accepted, char *const *words) {
    arguments flags = {0};
    for (; *words != NULL && !has(&flags, FLAG_HELP); words++) {
        size_t length = strcspn(*words, "=");
        flag which = find_flag(command, *words, length);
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
