/* Divides the parameters into inputs and weights, and gives each a column. Until the text has been
 * read, the circuit holds all of them as weights. */
#include "qasm/reader.h"

#include <stdio.h>

/* A name, split into the name of a vector and an index: x[0], _x_0_, x_0 or x0. */
typedef struct indexed_name {
    qs_word vector;
    size_t index; /* SIZE_MAX if the name has no index */
    bool loose;   /* the form is x_0 or x0, which may also be an unrelated name */
} indexed_name;

static indexed_name split_name(qs_word name) {
    enum { MOST_DIGITS = 9 };
    const char *start = name.at, *end = start + name.length;
    const bool bracketed = name.length && end[-1] == ']';
    const bool escaped = name.length > 1 && *start == '_' && end[-1] == '_';
    start += escaped;
    end -= bracketed || escaped;
    size_t index = 0, n_digits = 0;
    for (size_t weight = 1; end > start && end[-1] >= '0' && end[-1] <= '9';
         weight *= 10, n_digits++)
        index += weight * (size_t)(*--end - '0');
    const bool parted = end > start && end[-1] == (bracketed ? '[' : '_');
    if (!n_digits || n_digits > MOST_DIGITS || (!parted && (bracketed || escaped)))
        return (indexed_name){name, SIZE_MAX, true};
    return (indexed_name){{start, (size_t)(end - start) - parted}, index, !bracketed && !escaped};
}

static void select_input(qs_parameter *parameter, size_t chooser) {
    if (!parameter->chosen_by)
        parameter->chosen_by = chooser;
}

/* Selects as inputs the parameter or array that is declared under `name`, or only its element
 * `index` if that is not SIZE_MAX. Returns false if there is none. */
static bool select_declared(qs_reader *r, qs_word name, size_t index, size_t chooser) {
    const qs_symbol *symbol = qs_symbols_find(&r->symbols, name, false);
    if (!symbol || symbol->kind != QS_SYMBOL_REGISTER || symbol->source.kind != QS_PARAMETERS)
        return false;
    qs_subarray selected = symbol->source.elements;
    if (index != SIZE_MAX) {
        if (symbol->source.single || index >= selected.count)
            return false;
        selected = (qs_subarray){selected.first + index, 1};
    }
    for (size_t i = 0; i < selected.count; i++)
        select_input(&r->parameters.items[r->elements.items[selected.first + i]], chooser);
    return true;
}

/* Selects as inputs the single parameters whose names make them elements of the vector `name`, or
 * the element `wanted`. Returns false if there are none. */
static bool select_by_spelling(qs_reader *r, qs_word name, indexed_name wanted, bool loose,
                               size_t chooser) {
    bool found = false;
    for (size_t i = 0; i < r->parameters.count; i++) {
        qs_parameter *parameter = &r->parameters.items[i];
        const indexed_name own = split_name(parameter->name);
        if (parameter->element == SIZE_MAX && own.index != SIZE_MAX && own.loose == loose &&
            (qs_words_match(own.vector, name) ||
             (own.index == wanted.index && qs_words_match(own.vector, wanted.vector)))) {
            select_input(parameter, chooser);
            found = true;
        }
    }
    return found;
}

static qs_status refuse_name(qs_reader *r, qs_word name) {
    enum { MOST_LISTED = 8 };
    char list[768] = "none";
    size_t length = 0, listed = 0;
    for (size_t i = 0; i < r->parameters.count && listed <= MOST_LISTED; i++) {
        const qs_parameter *parameter = &r->parameters.items[i];
        if (parameter->element && parameter->element != SIZE_MAX)
            continue;
        const qs_word shown = listed++ < MOST_LISTED ? parameter->name : (qs_word){"...", 3};
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%.*s",
                                   length ? ", " : "", QS_QUOTE(shown));
    }
    return qs_fail(
        r->err, QS_ERR_ARGUMENT,
        "\"%.*s\" was named as an input, but is no input parameter; the text declares %s",
        QS_QUOTE(name), list);
}

static qs_status choose_inputs(qs_reader *r, const qs_qasm_options *options) {
    for (size_t i = 0; i < options->n_inputs; i++) {
        const qs_word name = {options->inputs[i], strlen(options->inputs[i])};
        const indexed_name wanted = split_name(name);
        if (!select_declared(r, name, SIZE_MAX, i + 1) &&
            !select_declared(r, wanted.vector, wanted.index, i + 1) &&
            !select_by_spelling(r, name, wanted, false, i + 1) &&
            !select_by_spelling(r, name, wanted, true, i + 1))
            return refuse_name(r, name);
    }
    return QS_OK;
}

/* Checks two inputs that are neighbours in the order of the declarations. */
static qs_status check_neighbours(qs_reader *r, const qs_qasm_options *options,
                                  const qs_parameter *early, const qs_parameter *late) {
    const char *early_name = options->inputs[early->chosen_by - 1];
    if (late->chosen_by < early->chosen_by)
        return qs_fail(r->err, QS_ERR_ARGUMENT,
                       "the inputs name \"%.80s\" before \"%.80s\", but the text declares them in "
                       "another order; list the inputs, and their columns, in the text's order",
                       options->inputs[late->chosen_by - 1], early_name);
    if (late->chosen_by == early->chosen_by &&
        split_name(late->name).index < split_name(early->name).index)
        return qs_fail(r->err, QS_ERR_ARGUMENT,
                       "the text declares %.*s before %.*s, so the columns of \"%.80s\" would be "
                       "out of order; list its elements, and their columns, in the text's order",
                       QS_QUOTE(early->name), QS_QUOTE(late->name), early_name);
    return QS_OK;
}

/* Columns follow the declarations, and a caller expects them to follow the names of the inputs. */
static qs_status check_order(qs_reader *r, const qs_qasm_options *options) {
    const qs_parameter *previous = NULL;
    for (size_t i = 0; i < r->parameters.count; i++) {
        const qs_parameter *parameter = &r->parameters.items[i];
        if (!parameter->chosen_by)
            continue;
        if (previous)
            QS_TRY(check_neighbours(r, options, previous, parameter));
        previous = parameter;
    }
    return QS_OK;
}

/* Appends "name[element]" to a list of the circuit's names, or only the name if `element` is
 * SIZE_MAX. */
static qs_status add_name(qs_reader *r, qs_names *names, qs_word name, size_t element) {
    char suffix[32] = "";
    if (element != SIZE_MAX)
        snprintf(suffix, sizeof suffix, "[%zu]", element);
    QS_TRY(qs_array_push(names, r->err, r->circuit->spellings.count));
    QS_TRY(qs_array_append(&r->circuit->spellings, name.at, name.length, r->err));
    return qs_array_append(&r->circuit->spellings, suffix, strlen(suffix) + 1, r->err);
}

qs_status qs_reader_assign_columns(qs_reader *r, const qs_qasm_options *options) {
    qs_circuit *circuit = r->circuit;
    QS_TRY(choose_inputs(r, options));
    if (!options->any_order)
        QS_TRY(check_order(r, options));
    circuit->n_weights = 0;
    for (size_t i = 0; i < r->parameters.count; i++) {
        const qs_parameter *parameter = &r->parameters.items[i];
        const bool input = parameter->chosen_by;
        circuit->nodes.items[parameter->node] =
            (qs_node){.kind = input ? QS_NODE_INPUT : QS_NODE_WEIGHT,
                      .depends = input ? QS_ON_INPUTS : QS_ON_WEIGHTS,
                      .column = (uint32_t)(input ? circuit->n_inputs++ : circuit->n_weights++)};
        QS_TRY(add_name(r, input ? &circuit->input_names : &circuit->weight_names, parameter->name,
                        parameter->element));
    }
    qs_node *nodes = circuit->nodes.items;
    for (size_t i = 0; i < circuit->nodes.count; i++)
        if (nodes[i].kind == QS_NODE_OPERATOR)
            nodes[i].depends = nodes[nodes[i].a].depends | nodes[nodes[i].b].depends;
    return QS_OK;
}
