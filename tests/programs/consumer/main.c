/* Prints <Z> after rx(pi / 3), which is 0.5. */
#include <qshard.h>

#include <stdio.h>

int main(void) {
    const double x = 1.0471975511965976;
    double z = 0;
    const qs_batch batch = {
        .inputs = {.data = &x, .rows = 1, .columns = 1},
        .outputs = {.data = &z, .rows = 1, .columns = 1},
    };

    qs_circuit *circuit = NULL;
    qs_simulator *simulator = NULL;
    qs_angle angle;
    qs_error err;
    bool failed = qs_circuit_create(1, &circuit, &err) ||
                  qs_circuit_inputs(circuit, 1, &angle, &err) ||
                  qs_circuit_gate(circuit, "rx", &angle, 1, (unsigned[]){0}, 1, NULL, &err) ||
                  qs_circuit_expval(circuit, "Z0", &err) ||
                  qs_simulator_create(circuit, &(qs_options){.devices = "cpu"}, &simulator, &err) ||
                  qs_simulator_run(simulator, &batch, &err);
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);

    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("%.6f\n", z);
    return failed;
}
