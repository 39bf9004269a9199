/* Tests the random number generator for shots against the known answers that its authors publish
 * with their library Random123. */
#include "kernel/philox.h"
#include "support/expect.h"

TEST(philox_gives_the_published_answers) {
    static const struct {
        qs_words counter;
        uint64_t key; /* its first word is the low one */
        qs_words answer;
    } known[] = {
        {{0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff},
         0xffffffffffffffff,
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         0x299f31d0a4093822,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        const qs_words words = qs_philox(known[i].counter, known[i].key);
        assert_memory_equal(&words, &known[i].answer, sizeof words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(philox_gives_the_published_answers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
