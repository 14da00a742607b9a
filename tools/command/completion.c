#include "completion.h"

#include "commands.h"

#include <dpamp/builder.h>
#include <stdio.h>
#include <string.h>

static void print_values(flag which) {
    for (uint64_t i = 0; which == FLAG_SCHEDULE && dpamp_schedule_name(i) != NULL; i++) {
        puts(dpamp_schedule_name(i));
    }
    if (strchr(FLAGS[which].value, '|') != NULL) {
        for (const char *at = FLAGS[which].value; *at != '\0'; at++) {
            putchar(*at == '|' ? '\n' : *at);
        }
        putchar('\n');
    }
}

static void print_flags(flag_set unused, char *const *words) {
    flag last = FLAG_END;
    for (; *words != NULL; words++) {
        last = strncmp(*words, "--", 2) == 0 ? flag_called(*words + 2) : FLAG_END;
        unused &= ~flag_bit(last);
    }
    if (last < FLAG_END && FLAGS[last].value != NULL) {
        print_values(last);
        return;
    }
    for (flag which = 0; which < FLAG_END; which++) {
        if ((unused & flag_bit(which)) != 0 && FLAGS[which].name != NULL) {
            printf("%s %s\n", FLAGS[which].name, FLAGS[which].help);
        }
    }
}

void print_completions(char *const *words) {
    for (const command *const *at = COMMANDS; *at != NULL; at++) {
        if (*words == NULL) {
            printf("%s %s\n", (*at)->name, (*at)->summary);
        } else if (strcmp(*words, (*at)->name) == 0) {
            print_flags((*at)->flags | COMMON_FLAGS, words + 1);
        }
    }
}
