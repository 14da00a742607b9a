#include "help.h"

#include <dpamp/builder.h>
#include <stdio.h>
#include <string.h>

enum {
    COLUMNS = 79,
    HELP_COLUMN = 28
};

#define PURPOSE "plan differentially private training and account for it"

static const char CONVENTIONS[] =
    "Numbers may be typed as 0.01, 1e-5, 256/60000, 60_000 or 0.1%, counts also as 60k, 125M or "
    "7B, and bytes as 2GB or 16GiB. Epsilon, delta and sigma are "
    "printed rounded up. The exit status is 0 when done, 1 if the answer could not be computed, "
    "and 2 for bad input.";

/* Continues a line that has reached `column`, and ends it. */
static void print_wrapped(const char *text, int column, int indent) {
    for (bool is_first = true; *text != '\0'; is_first = false) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > COLUMNS || (is_first && column > indent)) {
            putchar('\n');
            column = 0;
        }
        int blanks = column < indent ? indent - column : column > indent;
        column += printf("%*s%.*s", blanks, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_flags(const char *heading, flag_set set) {
    if (set != 0) {
        printf("\n%s\n", heading);
    }
    for (; set != 0; set &= set - 1) {
        const flag_description *entry = &FLAGS[first_flag(set)];
        if (entry->name != NULL) {
            int column = printf("  %s %s ", entry->name, entry->value != NULL ? entry->value : "");
            print_wrapped(entry->help, column, HELP_COLUMN);
        }
    }
}

typedef struct name_list {
    char text[512];
} name_list;

static name_list schedule_names(void) {
    name_list names = {""};
    for (uint64_t i = 0; dpamp_schedule_name(i) != NULL; i++) {
        size_t used = strlen(names.text);
        (void)snprintf(names.text + used, sizeof names.text - used, "%s%s", i > 0 ? ", " : "",
                       dpamp_schedule_name(i));
    }
    return names;
}

void print_overview(void) {
    printf("dpamp: " PURPOSE "\n\nUsage: dpamp COMMAND [FLAG]...\n"
           "       dpamp COMMAND --help | dpamp --version | dpamp --manual\n\nCommands:\n");
    for (const command *const *at = COMMANDS; *at != NULL; at++) {
        printf("  %-15s%s\n", (*at)->name, (*at)->summary);
    }
    printf("\nSchedules:\n");
    print_wrapped(schedule_names().text, 0, 2);
    printf("\nExample:\n  dpamp epsilon --schedule poisson --rate 256/60000 --steps 14063 \\\n"
           "      --sigma 1.1 --delta 1e-5\n\n");
    print_wrapped(CONVENTIONS, 0, 0);
}

static flag_set plan_flags_of(const command *chosen) {
    return chosen->flags & WITH(PLAN) ? PLAN_FLAGS : 0;
}

void print_command_help(const command *chosen) {
    int column = printf("Usage: dpamp %s ", chosen->name);
    print_wrapped(chosen->usage, column, column);
    putchar('\n');
    print_wrapped(chosen->description, 0, 0);
    print_flags("Flags:", chosen->flags & ~plan_flags_of(chosen));
    print_flags("PLAN is given by:", plan_flags_of(chosen));
    print_flags("For every command:", COMMON_FLAGS);
}

/* A bare dash would be set as a hyphen, which cannot be pasted into a shell. */
static void print_roff(const char *before, const char *text, const char *after) {
    printf("%s", before);
    for (; *text != '\0'; text++) {
        printf(*text == '-' ? "\\%c" : "%c", *text);
    }
    printf("%s", after);
}

static void print_roff_flags(flag_set set) {
    for (; set != 0; set &= set - 1) {
        const flag_description *entry = &FLAGS[first_flag(set)];
        if (entry->name == NULL) {
            continue;
        }
        print_roff(".TP\n\\fB", entry->name, "\\fR");
        if (entry->value != NULL) {
            print_roff(" \\fI", entry->value, "\\fR");
        }
        print_roff("\n", entry->help, "\n");
    }
}

void print_manual(void) {
    printf(".\\\" Written by dpamp --manual.\n.TH DPAMP 1 \"\" libdpamp \"User Commands\"\n"
           ".nh\n.ad l\n.SH NAME\ndpamp \\- " PURPOSE "\n"
           ".SH SYNOPSIS\n\\fBdpamp\\fR \\fICOMMAND\\fR [\\fIFLAG\\fR]...\n");
    print_roff(".br\n\\fBdpamp\\fR ", "--help | --version | --manual", "\n");
    print_roff(".SH DESCRIPTION\n", CONVENTIONS, "\n.SH COMMANDS\n");
    for (const command *const *at = COMMANDS; *at != NULL; at++) {
        print_roff(".SS dpamp ", (*at)->name, "\n");
        print_roff("", (*at)->usage, "\n");
        print_roff(".PP\n", (*at)->description, "\n");
        print_roff_flags((*at)->flags & ~plan_flags_of(*at));
    }
    print_roff(".SH PLAN\nThe schedules are ", schedule_names().text, ".\n");
    print_roff_flags(PLAN_FLAGS);
    printf(".SH FLAGS FOR EVERY COMMAND\n");
    print_roff_flags(COMMON_FLAGS);
}

static void print_markdown_flag(flag which) {
    const flag_description *entry = &FLAGS[which];
    bool has_value = entry->value != NULL && strchr(entry->value, '|') == NULL;
    printf("| `%s%s%s` | %s |\n", entry->name, has_value ? " " : "", has_value ? entry->value : "",
           entry->help);
}

void print_markdown(void) {
    printf("| Command | Job |\n|---|---|\n");
    for (const command *const *at = COMMANDS; *at != NULL; at++) {
        printf("| `%s` | %s |\n", (*at)->name, (*at)->summary);
    }
    printf("\n| Flag | Meaning |\n|---|---|\n");
    for (flag which = 0; which < FLAG_END; which++) {
        if (FLAGS[which].name != NULL && SETTING_OF[which] == NULL) {
            print_markdown_flag(which);
        }
    }
}
