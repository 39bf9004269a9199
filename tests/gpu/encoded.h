/* Compiles and encodes a model for the GPU, without a device. */
#ifndef TESTS_GPU_ENCODED_H
#define TESTS_GPU_ENCODED_H

#include "compile/compile.h"
#include "gpu/encode/encode.h"
#include "support/expect.h"
#include "support/model.h"

#include <stdlib.h>

typedef struct encoded {
    qs_program *program;
    qs_gpu_code code;
    qs_gpu_constants constants;
} encoded;

/* Frees the model. */
static inline encoded encode_in_mode(model *m, qs_mode mode) {
    qs_circuit *circuit = model_circuit(m);
    encoded e = {0};
    expect_ok(qs_compile(circuit, mode, &e.program, err));
    expect_ok(
        qs_gpu_encode(e.program, QS_FLOAT32, QS_GPU_MAX_GROUP_BITS, &e.code, &e.constants, err));
    qs_circuit_destroy(circuit);
    model_free(m);
    return e;
}

static inline encoded encode_model(model *m) {
    return encode_in_mode(m, (qs_mode){.input_grads = true, .weight_grads = true});
}

static inline void encoded_free(encoded *e) {
    free(e->constants.items);
    free(e->code.passes.items);
    qs_program_destroy(e->program);
}

#endif
