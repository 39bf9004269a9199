#include "names.h"

#include "text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static cli_status add(cli_names *names, const char *name, size_t length) {
    if (names->count == names->capacity) {
        const size_t capacity = 2 * names->capacity + 8;
        char **items = reallocarray(names->items, capacity, sizeof *items);
        if (!items)
            return CLI_FAIL("no memory for %zu names", capacity);
        names->items = items;
        names->capacity = capacity;
    }
    char *copy = strndup(name, length);
    if (!copy)
        return CLI_FAIL("no memory for a name");
    names->items[names->count++] = copy;
    return CLI_OK;
}

cli_status cli_names_add(cli_names *names, const char *name) {
    return add(names, name, strlen(name));
}

cli_status cli_names_split(cli_names *names, const char *list) {
    for (const char *at = list;; at++) {
        const char *name = cli_after_padding(at);
        at = strchrnul(name, ',');
        size_t length = (size_t)(at - name);
        while (length > 0 && name[length - 1] == ' ')
            length--;
        if (length == 0)
            return CLI_REFUSE("the list '%s' has an empty name", list);
        CLI_TRY(add(names, name, length));
        if (*at == '\0')
            return CLI_OK;
    }
}

void cli_names_release(cli_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (cli_names){0};
}

static bool is_digit(int letter) {
    return letter >= '0' && letter <= '9';
}

/* Skips the characters that do not count in a name. Sorting calls this for each character, so the
 * common ones are tested first. */
static const char *after_ignored(const char *text) {
    for (;; text++) {
        if (*text == '_')
            continue;
        if (is_digit(*text) || (*text >= 'a' && *text <= 'z'))
            return text;
        text = cli_after_padding(text);
        if (*text == '\0' || !strchr("_[]()#", *text))
            return text;
    }
}

/* Returns the next character that counts, or 0 at the end, and advances past it. `previous` is the
 * last result, or 0 at the start. Skipped characters between two digits give '_'. */
static int next_letter(const char **at, int previous) {
    if (previous == 0)
        cli_skip(at, "%");
    const char *start = *at;
    *at = after_ignored(*at);
    const int letter = (unsigned char)**at;
    if (*at != start && is_digit(previous) && is_digit(letter))
        return '_';
    *at += letter != 0;
    return letter;
}

static int compare_loosely(const char *a, const char *b) {
    int left = 0, right = 0;
    do {
        left = tolower(next_letter(&a, left));
        right = tolower(next_letter(&b, right));
    } while (left == right && left != 0);
    return left - right;
}

static int compare_exactly(const char *a, const char *b) {
    const int order = compare_loosely(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_entries(const void *left, const void *right) {
    const struct cli_entry *a = left, *b = right;
    const int order = compare_exactly(a->name, b->name);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

cli_status cli_index_make(const cli_names *names, cli_index *out) {
    *out = (cli_index){.entries = calloc(names->count + 1, sizeof *out->entries)};
    if (!out->entries)
        return CLI_FAIL("no memory for %zu names", names->count);
    for (size_t i = 0; i < names->count; i++)
        if (!cli_is_blank(names->items[i]))
            out->entries[out->count++] = (struct cli_entry){names->items[i], i};
    qsort(out->entries, out->count, sizeof *out->entries, compare_entries);
    return CLI_OK;
}

typedef int comparison(const char *a, const char *b);

/* Returns the first entry for which compare(entry, name) >= least. */
static size_t bisect(const cli_index *index, const char *name, comparison *compare, int least) {
    size_t low = 0, high = index->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare(index->entries[middle].name, name) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t find(const cli_index *index, const char *name, comparison *compare, size_t *first) {
    *first = bisect(index, name, compare, 0);
    return bisect(index, name, compare, 1) - *first;
}

size_t cli_index_find(const cli_index *index, const char *name, size_t *first) {
    return find(index, name, compare_loosely, first);
}

cli_match cli_index_match(const cli_index *columns, const cli_index *candidates, const char *name) {
    size_t first = 0, other = 0;
    const size_t exact = find(columns, name, compare_exactly, &first);
    const size_t count = exact ? exact : cli_index_find(columns, name, &first);
    const struct cli_entry *column = columns->entries + first;
    if (count > 1)
        return (cli_match){CLI_TWO_COLUMNS, column[0].place, column[1].place};
    if (count == 0 || (!exact && find(candidates, column->name, compare_exactly, &other)))
        return (cli_match){.kind = CLI_MISSING};
    for (size_t n = exact ? 0 : cli_index_find(candidates, name, &other); n > 0; n--, other++)
        if (strcmp(candidates->entries[other].name, name) != 0)
            return (cli_match){CLI_TWO_NAMES, column->place, candidates->entries[other].place};
    return (cli_match){.kind = CLI_FOUND, .column = column->place};
}
