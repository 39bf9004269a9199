/* The cards and their primary contexts. */
#ifndef STAND_IN_CARDS_H
#define STAND_IN_CARDS_H

#include "cuda/stand_in/entry.h"

enum { CARD_BYTES = 1 << 30 };

/* NO_CARD unless it is a context that was retained. */
int card_of_context(CUcontext context);

#endif
