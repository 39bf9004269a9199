#include "support/textbook.h"

#include "support/expect.h"

#include <math.h>
#include <string.h>

static double complex cis(double angle) {
    return cos(angle) + I * sin(angle);
}

#define FIXED(name, ...)                                                                           \
    static matrix name(const double *angles) {                                                     \
        (void)angles;                                                                              \
        return (matrix){{__VA_ARGS__}};                                                            \
    }

FIXED(id, {1, 0}, {0, 1})
FIXED(x, {0, 1}, {1, 0})
FIXED(y, {0, -I}, {I, 0})
FIXED(z, {1, 0}, {0, -1})
FIXED(h, {M_SQRT1_2, M_SQRT1_2}, {M_SQRT1_2, -M_SQRT1_2})
FIXED(s, {1, 0}, {0, I})
FIXED(sdg, {1, 0}, {0, -I})
FIXED(t, {1, 0}, {0, cis(M_PI_4)})
FIXED(tdg, {1, 0}, {0, cis(-M_PI_4)})
FIXED(sx, {0.5 + 0.5 * I, 0.5 - 0.5 * I}, {0.5 - 0.5 * I, 0.5 + 0.5 * I})
FIXED(sxdg, {0.5 - 0.5 * I, 0.5 + 0.5 * I}, {0.5 + 0.5 * I, 0.5 - 0.5 * I})
FIXED(swap, {1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 1})

static matrix gphase(const double *angles) {
    return (matrix){{{cis(angles[0])}}};
}

static matrix p(const double *angles) {
    return (matrix){{{1, 0}, {0, cis(angles[0])}}};
}

static matrix rx(const double *angles) {
    const double complex a = cos(angles[0] / 2), b = -I * sin(angles[0] / 2);
    return (matrix){{{a, b}, {b, a}}};
}

static matrix ry(const double *angles) {
    const double a = cos(angles[0] / 2), b = sin(angles[0] / 2);
    return (matrix){{{a, -b}, {b, a}}};
}

static matrix rz(const double *angles) {
    return (matrix){{{cis(-angles[0] / 2), 0}, {0, cis(angles[0] / 2)}}};
}

static matrix phased_u(double theta, double phi, double lambda, double gamma) {
    const double complex a = cis(gamma) * cos(theta / 2), b = cis(gamma) * sin(theta / 2);
    return (matrix){{{a, -b * cis(lambda)}, {b * cis(phi), a * cis(phi) * cis(lambda)}}};
}

static matrix u2(const double *angles) {
    return phased_u(M_PI_2, angles[0], angles[1], 0);
}

static matrix u3(const double *angles) {
    return phased_u(angles[0], angles[1], angles[2], 0);
}

static matrix u4(const double *angles) {
    return phased_u(angles[0], angles[1], angles[2], angles[3]);
}

static matrix rxx(const double *angles) {
    const double complex a = cos(angles[0] / 2), b = -I * sin(angles[0] / 2);
    return (matrix){{{a, 0, 0, b}, {0, a, b, 0}, {0, b, a, 0}, {b, 0, 0, a}}};
}

static matrix ryy(const double *angles) {
    const double complex a = cos(angles[0] / 2), b = -I * sin(angles[0] / 2);
    return (matrix){{{a, 0, 0, -b}, {0, a, b, 0}, {0, b, a, 0}, {-b, 0, 0, a}}};
}

static matrix rzz(const double *angles) {
    const double complex even = cis(-angles[0] / 2), odd = cis(angles[0] / 2);
    return (matrix){{{even, 0, 0, 0}, {0, odd, 0, 0}, {0, 0, odd, 0}, {0, 0, 0, even}}};
}

const textbook_gate textbook_gates[] = {
    {"gphase", 1, 0, 0, gphase}, {"id", 0, 0, 1, id},     {"x", 0, 0, 1, x},
    {"y", 0, 0, 1, y},           {"z", 0, 0, 1, z},       {"h", 0, 0, 1, h},
    {"s", 0, 0, 1, s},           {"sdg", 0, 0, 1, sdg},   {"t", 0, 0, 1, t},
    {"tdg", 0, 0, 1, tdg},       {"sx", 0, 0, 1, sx},     {"sxdg", 0, 0, 1, sxdg},
    {"p", 1, 0, 1, p},           {"phase", 1, 0, 1, p},   {"u1", 1, 0, 1, p},
    {"rx", 1, 0, 1, rx},         {"ry", 1, 0, 1, ry},     {"rz", 1, 0, 1, rz},
    {"u2", 2, 0, 1, u2},         {"u3", 3, 0, 1, u3},     {"cx", 0, 1, 1, x},
    {"CX", 0, 1, 1, x},          {"cy", 0, 1, 1, y},      {"cz", 0, 1, 1, z},
    {"ch", 0, 1, 1, h},          {"cp", 1, 1, 1, p},      {"cphase", 1, 1, 1, p},
    {"crx", 1, 1, 1, rx},        {"cry", 1, 1, 1, ry},    {"crz", 1, 1, 1, rz},
    {"cu", 4, 1, 1, u4},         {"swap", 0, 0, 2, swap}, {"rxx", 1, 0, 2, rxx},
    {"ryy", 1, 0, 2, ryy},       {"rzz", 1, 0, 2, rzz},   {"ccx", 0, 2, 1, x},
    {"cswap", 0, 1, 2, swap},
};

_Static_assert(COUNT(textbook_gates) == TEXTBOOK_N_GATES, "the count in the header is stale");

const textbook_excitation textbook_excitations[] = {
    {"single_excitation", 2, 0x1, 0x2, false},
    {"double_excitation", 4, 0x3, 0xc, false},
    {"fermionic_single_excitation", 2, 0x2, 0x1, true},
    {"fermionic_double_excitation", 4, 0x3, 0xc, true},
};

const textbook_gate *textbook_find(const char *name) {
    for (size_t i = 0; i < TEXTBOOK_N_GATES; i++)
        if (strcmp(textbook_gates[i].name, name) == 0)
            return &textbook_gates[i];
    fail_at(__FILE__, __LINE__, "the textbook has no gate \"%s\"", name);
}
