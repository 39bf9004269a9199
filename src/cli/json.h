/* JSON values, written to standard output. */
#ifndef QS_CLI_JSON_H
#define QS_CLI_JSON_H

#include <stdbool.h>

/* Writes a string. Some text comes from drivers and paths, so bytes that are not UTF-8 become
 * U+FFFD. */
void cli_json_string(const char *text);

/* Writes a number with six significant digits. JSON has no NaN or infinity, so those become
 * null. */
void cli_json_measurement(double value);

void cli_json_bool(bool value);

#endif
