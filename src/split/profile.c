#include "split/profile.h"

static bool keys_equal(const qs_profile_key *a, const qs_profile_key *b) {
    return a->log_rows == b->log_rows && a->kind == b->kind && a->precision == b->precision &&
           qs_modes_equal(a->mode, b->mode);
}

size_t qs_profiles_find(qs_profiles *profiles, const qs_slice *whole, qs_call_kind kind,
                        bool *is_new) {
    const qs_profile_key key = {.kind = kind,
                                .precision = whole->precision,
                                .mode = whole->program->mode,
                                .log_rows = 63 - (unsigned)__builtin_clzll(whole->rows | 1)};
    qs_profile *items = profiles->items;
    size_t oldest = 0;
    *is_new = false;
    for (size_t i = 0; i < QS_MAX_PROFILES; i++) {
        if (items[i].last_used && keys_equal(&items[i].key, &key)) {
            items[i].last_used = ++profiles->n_lookups;
            return i;
        }
        if (items[i].last_used < items[oldest].last_used)
            oldest = i;
    }
    *is_new = true;
    items[oldest] = (qs_profile){.key = key, .last_used = ++profiles->n_lookups};
    return oldest;
}
