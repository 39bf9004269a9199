/* Counts the bytes that simulators keep between calls, for qs_simulator_memory. Any thread may call
 * these functions. */
#ifndef QS_DEVICE_ACCOUNT_H
#define QS_DEVICE_ACCOUNT_H

#include <stdatomic.h>
#include <stddef.h>

/* The bytes that one simulator keeps between calls. */
typedef struct qs_account {
    atomic_size_t bytes;
} qs_account;

void qs_account_add(qs_account *account, size_t bytes);
void qs_account_subtract(qs_account *account, size_t bytes);

/* The bytes of one account or, for NULL, of all accounts in the process. */
size_t qs_account_bytes(const qs_account *account);

#endif
