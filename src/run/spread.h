/* Calls on the memory of one card, the home, that only queue work: there and on other cards. */
#ifndef QS_RUN_SPREAD_H
#define QS_RUN_SPREAD_H

#include "run/crew.h"

typedef struct qs_card_call {
    const qs_program *program;
    const qs_batch *batch;
    const qs_device *home;
    const qs_cuda_place *place;
    bool capturing;
} qs_card_call;

/* The first of the chosen devices that cannot take a card's memory, or NULL. */
const qs_device *qs_spread_obstacle(const qs_choice *choice);

/* Refuses memory that would fault on the card, since that ends CUDA for the whole process. */
qs_status qs_spread_check_memory(const qs_card_call *call, qs_error *err);

qs_status qs_spread_run(qs_crew *crew, const qs_card_call *call, qs_error *err);

qs_status qs_spread_scratch_bytes(qs_crew *crew, const qs_card_call *call, size_t *bytes,
                                  qs_error *err);

#endif
