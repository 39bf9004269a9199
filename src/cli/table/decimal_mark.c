#include "decimal_mark.h"

#include <stdio.h>
#include <string.h>

static const char *mark_name(char mark) {
    return mark == '.' ? "point" : "comma";
}

/* Returns the file's mark or, until a value shows it, the usual mark. Returns 0 if the other
 * columns show only the opposite mark. */
static char presumed(const cli_decimal_mark *file) {
    if (file->mark)
        return file->mark;
    if (file->other_elsewhere && !file->usual_elsewhere)
        return 0;
    return file->usual;
}

void cli_decimal_mark_observe(cli_decimal_mark *file, cli_number number, bool is_value,
                              size_t row) {
    if (file->mark || !number.mark || number.ambiguous)
        return;
    if (is_value) {
        file->mark = number.mark;
        file->row = row;
    }
    file->usual_elsewhere |= number.mark == file->usual;
    file->other_elsewhere |= number.mark != file->usual;
}

bool cli_decimal_mark_accept(cli_decimal_mark *file, cli_number number, size_t row,
                             cli_problem *problem) {
    if (!file->mark && (!number.ambiguous || number.mark == presumed(file))) {
        file->mark = number.mark;
        file->row = row;
    }
    if (number.mark == file->mark)
        return true;
    if (number.ambiguous)
        snprintf(problem->text, sizeof problem->text,
                 "is ambiguous, since its %s may mark decimals or thousands; save the file with "
                 "decimal %ss and no marks for thousands",
                 mark_name(number.mark), mark_name(number.mark == '.' ? ',' : '.'));
    else
        snprintf(problem->text, sizeof problem->text,
                 "needs a decimal %s, but row %zu has a decimal %s", mark_name(number.mark),
                 file->row, mark_name(file->mark));
    return false;
}

void cli_decimal_mark_rewrite(const cli_decimal_mark *file, char *text) {
    cli_number number;
    if (presumed(file) != ',' || !strchr(text, ',') || !cli_number_parse(text, &number) ||
        number.mark != ',')
        return;
    char *to = text;
    for (const char *at = text; *at; at++) {
        if (*at == ',')
            *to++ = '.';
        else if (*at != '.')
            *to++ = *at;
    }
    *to = '\0';
}
