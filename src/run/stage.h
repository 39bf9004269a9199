/* Calls on a card's memory with devices that need it on the host: it goes there piece by piece. */
#ifndef QS_RUN_STAGE_H
#define QS_RUN_STAGE_H

#include "run/spread.h"

qs_status qs_stage_run(qs_crew *crew, const qs_card_call *call, qs_error *err);

#endif
