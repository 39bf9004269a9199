#include "device/account.h"

static qs_account whole_process;

void qs_account_add(qs_account *account, size_t bytes) {
    account->bytes += bytes;
    whole_process.bytes += bytes;
}

void qs_account_subtract(qs_account *account, size_t bytes) {
    account->bytes -= bytes;
    whole_process.bytes -= bytes;
}

size_t qs_account_bytes(const qs_account *account) {
    return (account ? account : &whole_process)->bytes;
}
