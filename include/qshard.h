/* qshard runs one quantum circuit on many rows of data, with gradients, on every device at once.
 *
 * Describe a qs_circuit, make a qs_simulator from it, and run a qs_batch through the simulator.
 *
 * A function that can fail returns a qs_status and, if `err` is not NULL, puts a message there. A
 * call that fails leaves its circuit or simulator usable and unchanged. The library never prints,
 * exits or aborts, and keeps no pointer that it is given.
 *
 * Initialise structs by field name: zero is the default for every field. Later versions keep each
 * struct's size, and put new fields at the beginning of `reserved`. In a struct that the library
 * reads, `reserved` must be zero, so a library that does not know a new field refuses a program
 * that sets it. */
#ifndef QSHARD_H
#define QSHARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QS_API __attribute__((visibility("default")))

/* A circuit may declare up to QS_MAX_DECLARED_WIRES wires, and its gates, starts and outputs may
 * name up to QS_MAX_WIRES of them. Wires that are not used cost nothing, unless an output spans
 * them. */
#define QS_MAX_DECLARED_WIRES 4096
#define QS_MAX_WIRES 32

/* The most wires that a matrix may act on. */
#define QS_MAX_UNITARY_WIRES 10

/* The most wires that a density matrix may have at once. Wires that no output depends on do not
 * count. */
#define QS_MAX_MIXED_WIRES 15

/* The most shots for each row in one call. A later version may raise any of these limits. */
#define QS_MAX_SHOTS (1 << 30)

/* The library's version, as "major.minor.patch". */
QS_API const char *qs_version(void);

/* ---- Errors ---- */

typedef enum qs_status {
    QS_OK = 0,
    QS_ERR_ARGUMENT = 1, /* the call breaks a rule, or its data is not finite */
    QS_ERR_LIMIT = 2,    /* the call is well formed, but past a limit of qshard or of a device */
    QS_ERR_MEMORY = 3,   /* the host or a device has too little memory */
    QS_ERR_DEVICE = 4,   /* a device is missing, has failed or lacks the precision */
    QS_ERR_CANCELLED = 5 /* the batch's progress callback said to stop */
} qs_status;

typedef struct qs_error {
    char message[1024];
} qs_error;

/* ---- Circuits ----
 *
 * A circuit is plain data. Any number of threads may read one at once, but while a thread changes a
 * circuit, no other thread may use it. Wherever a list of wires indexes an array, the first wire is
 * the most significant bit of the index. */

typedef struct qs_circuit qs_circuit;

QS_API qs_status qs_circuit_create(unsigned n_wires, qs_circuit **out, qs_error *err);

/* Frees the circuit, which may be NULL. */
QS_API void qs_circuit_destroy(qs_circuit *circuit);

/* Each of these counts is 0 for a NULL circuit. */
QS_API unsigned qs_circuit_n_wires(const qs_circuit *circuit);
QS_API size_t qs_circuit_n_inputs(const qs_circuit *circuit);
QS_API size_t qs_circuit_n_weights(const qs_circuit *circuit);
QS_API size_t qs_circuit_n_outputs(const qs_circuit *circuit);

/* Gives the number of the circuit's bits, which make up an outcome of shots and of
 * qs_circuit_bit_probs. The bits are the wires, unless the circuit was read from OpenQASM that
 * measures. In that case they are the classical bits that are measured into, in the order declared.
 * The count is at most QS_MAX_WIRES. It is 0 if the bits, beside the wires that the circuit uses,
 * do not fit in that many wires, and for a NULL circuit. */
QS_API unsigned qs_circuit_n_bits(const qs_circuit *circuit);

/* Gives the wire whose final value a bit holds. The result is QS_NO_WIRE if there is no such wire,
 * as after a deferred measurement, and for a bit that is out of range. */
QS_API unsigned qs_circuit_bit_wire(const qs_circuit *circuit, unsigned bit);
#define QS_NO_WIRE (~0U)

/* An angle is an expression over inputs, weights and constants, in radians. It is an opaque value
 * that belongs to the circuit that made it. It needs no freeing, and any number of gates may use
 * it. */
typedef struct qs_angle {
    uint32_t circuit, node;
} qs_angle;

/* These append `count` columns to the inputs or to the weights, and store an angle for each new
 * column in out[0] to out[count - 1]. */
QS_API qs_status qs_circuit_inputs(qs_circuit *circuit, size_t count, qs_angle *out, qs_error *err);
QS_API qs_status qs_circuit_weights(qs_circuit *circuit, size_t count, qs_angle *out,
                                    qs_error *err);

typedef enum qs_operator {
    /* For qs_angle_binary. */
    QS_ADD = 0,
    QS_SUBTRACT = 1,
    QS_MULTIPLY = 2,
    QS_DIVIDE = 3,
    QS_POWER = 4,
    /* For qs_angle_unary. */
    QS_NEGATE = 5,
    QS_SIN = 6,
    QS_COS = 7,
    QS_TAN = 8,
    QS_ASIN = 9,
    QS_ACOS = 10,
    QS_ATAN = 11,
    QS_EXP = 12,
    QS_LOG = 13,
    QS_SQRT = 14,
    QS_TANH = 15
} qs_operator;

/* These build angles. An expression of constants alone is evaluated at once, and is refused unless
 * its value is finite. */
QS_API qs_status qs_angle_constant(qs_circuit *circuit, double value, qs_angle *out, qs_error *err);
QS_API qs_status qs_angle_unary(qs_circuit *circuit, qs_operator op, qs_angle a, qs_angle *out,
                                qs_error *err);
QS_API qs_status qs_angle_binary(qs_circuit *circuit, qs_operator op, qs_angle a, qs_angle b,
                                 qs_angle *out, qs_error *err);

/* A wire's start, or initial state, is |0> unless one of the next two functions gives it another.
 * They take any wires that no gate or start has used yet. */

/* Starts the wires in a state with `count` amplitudes, which are padded with zeros to 2^n_wires and
 * normalised. `imag` is NULL for real amplitudes. Gradients go through the normalisation.
 * Amplitudes that are all zero are an error. This function reports it if they are constants;
 * otherwise the call that runs the circuit does, and names the row. */
QS_API qs_status qs_circuit_amplitudes(qs_circuit *circuit, const qs_angle *real,
                                       const qs_angle *imag, size_t count, const unsigned *wires,
                                       size_t n_wires, qs_error *err);

/* Starts wires[i] in the basis state bits[i], for each i below n_wires. A bit has no gradient. A
 * bit that is not within 1e-6 of 0 or 1 is an error. This function reports it if the bit is a
 * constant; otherwise the call that runs the circuit does. */
QS_API qs_status qs_circuit_basis_state(qs_circuit *circuit, const qs_angle *bits,
                                        const unsigned *wires, size_t n_wires, qs_error *err);

/* A gate under this control acts only where `wire` is `value`, which is 0 or 1. */
typedef struct qs_control {
    unsigned wire, value;
} qs_control;

typedef struct qs_modifiers {
    const qs_control *controls;
    size_t n_controls;
    bool inverse;
    uint64_t reserved[4];
} qs_modifiers;

/* Appends a gate. Its name is one from OpenQASM 3's stdgates.inc, or sxdg, rxx, ryy, rzz, gphase or
 * one of the excitations below. A gate's own controls come first in `wires`. `modifiers` may be
 * NULL. rx(t) is exp(-i t X / 2). The top left entry of u2 and u3 is real, as in Qiskit and
 * PennyLane.
 *
 * The excitations are PennyLane's gates of the same names. Each applies ry(t) to two basis states
 * of its first two or four wires, and leaves the other states alone:
 *
 *     single_excitation              |01>   becomes cos(t/2) |01>   + sin(t/2) |10>
 *     double_excitation              |0011> becomes cos(t/2) |0011> + sin(t/2) |1100>
 *     fermionic_single_excitation    |10>   becomes cos(t/2) |10>   + sin(t/2) |01>
 *     fermionic_double_excitation    |0011> becomes cos(t/2) |0011> + sin(t/2) |1100>
 *
 * A fermionic one takes any number of further wires, which are its Jordan-Wigner string of Z: where
 * an odd number of them are 1, t changes its sign. No wire joins the string unless it is listed. */
QS_API qs_status qs_circuit_gate(qs_circuit *circuit, const char *name, const qs_angle *angles,
                                 size_t n_angles, const unsigned *wires, size_t n_wires,
                                 const qs_modifiers *modifiers, qs_error *err);

/* Appends a constant gate. `matrix` is [2^n_wires][2^n_wires][2]: row-major, with the real and the
 * imaginary part of each entry. The matrix is refused unless its product with its adjoint is within
 * 1e-5 of the identity in every entry. `modifiers` may be NULL. */
QS_API qs_status qs_circuit_unitary(qs_circuit *circuit, const double *matrix,
                                    const unsigned *wires, size_t n_wires,
                                    const qs_modifiers *modifiers, qs_error *err);

/* Appends a gate whose matrix has angles as its entries, so that it may be trained or differ from
 * row to row. `real` and `imag` are [2^n_wires][2^n_wires], row-major, and `imag` is NULL for a
 * real matrix. If all the entries are constants, this is the same as qs_circuit_unitary.
 *
 * Otherwise each call checks the matrix: its adjoint must undo it, on test vectors with entries of
 * magnitude about 1, to within 1e-4 in every entry. If not, the call fails and names the row. The
 * gradient by an entry is that of the outputs without normalisation, with the other entries held
 * fixed. */
QS_API qs_status qs_circuit_unitary_angles(qs_circuit *circuit, const qs_angle *real,
                                           const qs_angle *imag, const unsigned *wires,
                                           size_t n_wires, const qs_modifiers *modifiers,
                                           qs_error *err);

/* A Pauli string is written as letters with their wires, separated by spaces: "X0 Y2 Z3". "I" is
 * the identity, and so is "I3". No wire may appear twice. A dense label such as "ZZI" is
 * refused. */

/* Appends exp(-i angle P / 2) for the Pauli string P. `modifiers` may be NULL. */
QS_API qs_status qs_circuit_pauli_rotation(qs_circuit *circuit, qs_angle angle, const char *paulis,
                                           const qs_modifiers *modifiers, qs_error *err);

/* A circuit that has a channel, a start from a density matrix or a density matrix as its output is
 * mixed: its state is a density matrix, of up to QS_MAX_MIXED_WIRES wires. It runs as any other
 * circuit does, but has no qs_circuit_state. The result is false for a NULL circuit. */
QS_API bool qs_circuit_is_mixed(const qs_circuit *circuit);

/* Appends a channel. Its strengths are angles, and have gradients. The first acts on n wires, up to
 * QS_MAX_UNITARY_WIRES, and all others on one:
 *
 *     depolarizing(p)          each Pauli string but the identity, with probability p / (4^n - 1)
 *     bit_flip(p)              X with probability p
 *     phase_flip(p)            Z with probability p
 *     amplitude_damping(g)     |1> decays to |0> with probability g
 *     phase_damping(g)         X and Y shrink by sqrt(1 - g)
 *     generalized_amplitude_damping(g, p)   damping toward a state that is |1> with probability p
 *     thermal_relaxation(p, t1, t2, t)      the same for a time t, with 0 < t2 <= 2 t1
 *     reset                    to |0>
 *     reset_error(p0, p1)      a reset to |0> with probability p0, and to |1> with p1
 *     readout_error(p1, p0)    a 0 is read as 1 with probability p1, and a 1 as 0 with p0
 *
 * A readout error acts when the outputs are measured, wherever it was appended. It acts on the
 * outcome in each output's own basis, so it changes the expectations of X and Y as it does that of
 * Z. It leaves a density matrix as it is.
 *
 * A strength out of range is an error. This function reports it if the strengths are constants;
 * otherwise the call that runs the circuit does, and names the channel and the row. */
QS_API qs_status qs_circuit_channel(qs_circuit *circuit, const char *name,
                                    const qs_angle *strengths, size_t n_strengths,
                                    const unsigned *wires, size_t n_wires, qs_error *err);

/* Appends a channel that applies the Pauli string paulis[i] with probabilities[i], for each i below
 * `count`, and otherwise does nothing. The probabilities must add up to at most 1, and the
 * strings may name up to QS_MAX_UNITARY_WIRES wires. */
QS_API qs_status qs_circuit_pauli_error(qs_circuit *circuit, const char *const *paulis,
                                        const qs_angle *probabilities, size_t count, qs_error *err);

/* Appends the channel that takes rho to the sum of K rho adjoint(K) over `count` Kraus matrices, on
 * up to QS_MAX_UNITARY_WIRES wires. They follow each other, each laid out as for
 * qs_circuit_unitary. They must keep the trace: the sum of adjoint(K) K must be within 1e-5 of the
 * identity in every entry. */
QS_API qs_status qs_circuit_kraus(qs_circuit *circuit, const double *matrices, size_t count,
                                  const unsigned *wires, size_t n_wires, qs_error *err);

/* The same, for matrices whose entries are angles. Their layout, their check in each call and their
 * gradient are as for qs_circuit_unitary_angles. Named channels are much faster. */
QS_API qs_status qs_circuit_kraus_angles(qs_circuit *circuit, const qs_angle *real,
                                         const qs_angle *imag, size_t count, const unsigned *wires,
                                         size_t n_wires, qs_error *err);

/* Starts unused wires, up to QS_MAX_UNITARY_WIRES of them, in a density matrix, which is laid out
 * as for qs_circuit_unitary_angles. It must be Hermitian and have a trace of 1, to within 1e-5, and
 * if it is constant it must have no negative eigenvalue. It is not normalised, so the gradient by
 * an entry holds the other entries fixed. */
QS_API qs_status qs_circuit_mixed_state(qs_circuit *circuit, const qs_angle *real,
                                        const qs_angle *imag, const unsigned *wires, size_t n_wires,
                                        qs_error *err);

typedef struct qs_term {
    const char *paulis;
    double coefficient;
} qs_term;

/* Each of these appends one output column: the expectation of a Pauli string, or of a weighted sum
 * of Pauli strings. Outputs are measured after the last gate, whenever they were declared. */
QS_API qs_status qs_circuit_expval(qs_circuit *circuit, const char *paulis, qs_error *err);
QS_API qs_status qs_circuit_expval_sum(qs_circuit *circuit, const qs_term *terms, size_t n_terms,
                                       qs_error *err);

/* Appends 2^n_wires output columns: the probability of each outcome of these wires. */
QS_API qs_status qs_circuit_probs(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                                  qs_error *err);

/* Appends 2^n_bits output columns: the probability of each outcome of the circuit's bits. */
QS_API qs_status qs_circuit_bit_probs(qs_circuit *circuit, qs_error *err);

/* Makes the state, with its global phase, the circuit's only output. Each amplitude takes two
 * columns, for its real and its imaginary part. This is refused after a channel, a reset or a
 * measurement that is not final, because the wires then have no single state. */
QS_API qs_status qs_circuit_state(qs_circuit *circuit, qs_error *err);

/* Makes the reduced density matrix of these wires the circuit's only output. It is row-major, and
 * each entry takes two columns, for its real and its imaginary part. */
QS_API qs_status qs_circuit_density_matrix(qs_circuit *circuit, const unsigned *wires,
                                           size_t n_wires, qs_error *err);

/* ---- Inspecting a circuit ---- */

/* An operation under this test acts only if classical bit number `bit` is `value`, which is 0 or 1.
 * An `age` of n > 0 tests the value that the bit had before its last n writes. That happens where
 * an `if` or an assignment overwrites a bit that it depends on. */
typedef struct qs_bit_test {
    unsigned bit, value, age;
    uint32_t reserved[1];
} qs_bit_test;

/* One start, gate, channel, measurement, reset or write of a bit. */
typedef struct qs_operation {
    /* A name that qs_circuit_gate or qs_circuit_channel takes, or one of these. Later versions may
     * add more.
     *   "amplitudes", "unitary"   the wires are given, but not the numbers
     *   "kraus", "pauli_error", "mixed_state"   likewise
     *   "basis_state"             starts one wire from an angle; a constant bit is "x" or "id"
     *   "pauli_rotation"          `paulis` has a letter for each wire; otherwise it is empty
     *   "measure", "reset"        of one wire
     *   "clear_bit", "set_bit"    write 0 or 1 to a bit, for an assignment in OpenQASM */
    const char *name;
    const qs_angle *angles;
    size_t n_angles;
    const unsigned *wires; /* a gate's own controls come first, and its Z string last */
    size_t n_wires;
    const char *paulis;
    qs_modifiers modifiers;
    const qs_bit_test *conditions; /* all of them must hold */
    size_t n_conditions;
    /* The bit that "measure", "clear_bit" or "set_bit" writes. Bits are numbered as in an outcome.
     * Those that are in no outcome have numbers from qs_circuit_n_bits on. */
    unsigned bit;
    uint64_t reserved[8];
} qs_operation;

/* Calls `visit` for each operation in the order that they act, with the final measurements of the
 * circuit's bits last. The operation and its arrays last until `visit` returns. `visit` must not
 * change the circuit, and may return false to stop the call with QS_ERR_CANCELLED.
 *
 * The gate definitions, loops and powers of OpenQASM are expanded, and an operation under an `if`
 * comes once for each set of bit values under which it acts. */
QS_API qs_status qs_circuit_operations(const qs_circuit *circuit,
                                       bool (*visit)(void *context, const qs_operation *operation),
                                       void *context, qs_error *err);

typedef enum qs_angle_kind {
    QS_ANGLE_CONSTANT = 0,
    QS_ANGLE_INPUT = 1,
    QS_ANGLE_WEIGHT = 2,
    QS_ANGLE_OPERATOR = 3
} qs_angle_kind;

typedef struct qs_angle_parts {
    qs_angle_kind kind;
    qs_operator op; /* an operator is applied to `a` and `b`; for a unary one, b is a */
    qs_angle a, b;
    double value;  /* of a constant */
    size_t column; /* of an input or a weight */
    uint64_t reserved[3];
} qs_angle_parts;

/* Gives the outermost part of an angle's expression. */
QS_API qs_status qs_angle_inspect(const qs_circuit *circuit, qs_angle angle, qs_angle_parts *out,
                                  qs_error *err);

/* ---- OpenQASM ---- */

typedef struct qs_qasm_options {
    const char *file_name; /* for messages, which then begin "model.qasm:3:14: " */
    /* The names of the `input` parameters that are inputs; the other parameters are weights. A name
     * stands for itself or for a whole vector: "x" matches x[0], x[1], ... and Qiskit's _x_0_,
     * _x_1_, ... A name that matches nothing is an error. Columns are in the order of the
     * declarations, so names in another order are an error too, as is a vector whose elements are
     * not declared in the order of their indices. */
    const char *const *inputs;
    size_t n_inputs;
    /* If true, the names may come in any order. The columns stay in the order of the declarations,
     * so the caller must look them up with qs_circuit_input_name. */
    bool any_order;
    uint64_t reserved[7];
} qs_qasm_options;

/* Reads `length` bytes of OpenQASM 2 or 3, in UTF-8. `options` may be NULL.
 *
 * The circuit has a wire for each qubit, in the order declared, and no outputs. It takes more gates
 * and outputs like any other circuit. Final measurements collapse nothing: they only choose the
 * circuit's bits. Other measurements, and resets, are deferred to extra wires, which cost memory
 * but appear in no result. */
QS_API qs_status qs_circuit_from_qasm(const char *text, size_t length,
                                      const qs_qasm_options *options, qs_circuit **out,
                                      qs_error *err);

/* Writes the circuit, without its outputs, as OpenQASM 3, or fails and says what OpenQASM cannot
 * express. As with snprintf, at most `capacity` bytes go to `text`, of which the last is a zero,
 * and `length` gets the length of the whole text without the zero. `text` may be NULL if `capacity`
 * is 0. */
QS_API qs_status qs_circuit_to_qasm(const qs_circuit *circuit, char *text, size_t capacity,
                                    size_t *length, qs_error *err);

/* These give the name that a column has in OpenQASM, such as "theta" or "x[2]". The string lasts as
 * long as the circuit. The result is NULL for a column that is out of range or was not read from
 * OpenQASM. */
QS_API const char *qs_circuit_input_name(const qs_circuit *circuit, size_t column);
QS_API const char *qs_circuit_weight_name(const qs_circuit *circuit, size_t column);

/* ---- Devices ---- */

typedef struct qs_device_info {
    char name[32]; /* "cpu", "opencl:0", "cuda:1" */
    char description[256];
    uint64_t memory; /* in bytes */
    bool float64;    /* whether it takes QS_FLOAT64 */
    bool in_all;     /* false if "all" reaches the same hardware under another name */
    uint64_t reserved[8];
} qs_device_info;

/* Gives the name of the backend at `index`, whether or not that backend was built, or NULL past the
 * last. The first three are "cpu", "cuda" and "opencl"; later versions may add more. */
QS_API const char *qs_backend_name(size_t index);

/* Describes a backend's devices. The first `capacity` descriptions go to `devices`, and the number
 * of devices goes to `count`. If there is no device, `count` is 0, the status is QS_ERR_DEVICE and
 * `err` says what is missing. */
QS_API qs_status qs_backend_devices(const char *backend, qs_device_info *devices, size_t capacity,
                                    size_t *count, qs_error *err);

/* ---- Simulators ---- */

typedef struct qs_options {
    /* The devices to use. NULL means the environment variable QSHARD_DEVICES or, if that is not
     * set, "auto".
     *   "auto"             whichever devices make the call fastest; data on a GPU stays there
     *   "all"              every device, each GPU once
     *   "cuda:0,opencl"    exactly these, with rows to match their speeds; a backend's name alone
     *                      stands for all of its devices, and a device may appear twice
     *   "cuda:0=3,cpu=1"   fixed shares of the rows, whole numbers from 1 to 1000000
     * With "all" or a list, each device gets rows if there are as many rows as devices. One device
     * alone, and fixed shares, give the same bits for the same call, unless memory runs short. */
    const char *devices;
    /* The most threads that a cpu device may use; it never uses more than the process has cores. 0
     * means OMP_NUM_THREADS or, if that is not set, all of those cores. */
    unsigned max_workers;
    /* The most bytes that the simulator may hold on each device; 0 means no cap. Under a cap, calls
     * from several threads take turns. */
    size_t max_memory;
    /* The most bytes of kept states that qs_simulator_kept_bytes asks for, for one batch. 0 means
     * 1 GiB. If max_memory is set and is less, that is the bound. */
    size_t max_kept;
    uint64_t reserved[7];
} qs_options;

typedef struct qs_simulator qs_simulator;

/* Creates a simulator, which keeps its own copy of the circuit. A circuit without outputs serves
 * only for shots. `options` may be NULL. A device that is asked for and missing is an error here,
 * although devices are only opened on first use. */
QS_API qs_status qs_simulator_create(const qs_circuit *circuit, const qs_options *options,
                                     qs_simulator **out, qs_error *err);

/* Frees the simulator, which may be NULL. */
QS_API void qs_simulator_destroy(qs_simulator *simulator);

/* A simulator keeps its states between calls, so that a loop of calls does not allocate. When any
 * call in the process runs short of memory, the states that no call is using are freed for it.
 *
 * This gives the bytes that a simulator keeps, on the host and its GPUs together: its idle states,
 * and an estimate for its circuit and compiled programs. NULL stands for all simulators. */
QS_API size_t qs_simulator_memory(const qs_simulator *simulator);

/* Frees a simulator's idle states, or with NULL those of all simulators, so that other code can
 * have the memory. Any thread may call this at any time. States that a call is using stay, and so
 * does memory that a captured CUDA graph uses. A later call allocates again, so a capture needs
 * its warm-up call after this. */
QS_API void qs_simulator_release_memory(qs_simulator *simulator);

typedef enum qs_precision { QS_FLOAT64 = 0, QS_FLOAT32 = 1 } qs_precision;

/* A matrix is a dense row-major array of double or float, as the batch's precision says. `data` may
 * be NULL if there are no elements. A matrix whose fields are all zero counts as left out. */
typedef struct qs_const_matrix {
    const void *data;
    size_t rows, columns;
} qs_const_matrix;

typedef struct qs_matrix {
    void *data;
    size_t rows, columns;
} qs_matrix;

/* How to draw samples. An outcome is determined by the row's probabilities, the seed, the number of
 * the row and the number of the shot. So it does not depend on how rows are split among devices,
 * apart from the devices' rounding. */
typedef struct qs_shots {
    bool seeded; /* if not, `seed` must be 0, and each call takes one from the operating system */
    uint64_t seed;
    uint64_t first_row; /* the number of the batch's first row, for a table that comes in pieces */
    uint64_t reserved[4];
} qs_shots;

/* A call that only queues its work writes this as the outcome of a bad row, where other outputs
 * would be NaN. */
#define QS_NO_OUTCOME UINT64_MAX

/* The facts of a failed call, for a program that acts on a failure or words its own message. A fact
 * that does not apply is zero. */
typedef struct qs_failure {
    bool has_row; /* whether the data of one row is at fault */
    size_t row;   /* that row of the batch, counted from 0 */
    /* What is wrong with that row. Unlike the message in qs_error, this text does not name the
     * row. */
    char row_message[1024];
    /* If qs_options.max_memory has no room for one row, this is the least max_memory that has room
     * on each device that refused the call. */
    size_t memory_needed;
    uint64_t reserved[8];
} qs_failure;

/* Memory of the caller's, in which a call without gradients keeps each row's final state. A later
 * call with gradients then starts from those states, and saves a quarter of its time. That call
 * must have the same inputs, weights and precision, be a call of the same function, and use a
 * simulator of the same circuit and options. It only reads the memory, so any number may follow.
 *
 * Either call is free to leave a row's state unused, and the row is then simulated again. Each
 * row's bytes stand alone, so rows may be moved, repeated or left out together with their inputs.
 * The bytes have no meaning outside the library, and are not for storing in files. */
typedef struct qs_kept_states {
    /* [rows][row_bytes], in the same kind of memory as the batch's arrays, at a multiple of 16. It
     * needs no initial value, and may overlap no array. */
    void *data;
    size_t row_bytes; /* from qs_simulator_kept_bytes; if it is 0, `data` is ignored */
    bool filled;      /* false in the call that writes the states, and true in those that read */
    uint64_t reserved[4];
} qs_kept_states;

/* A batch holds the arrays of one call. Its number of rows is outputs.rows. An array that is
 * written may overlap no other array. */
typedef struct qs_batch {
    qs_precision precision;
    qs_const_matrix inputs; /* [rows][n_inputs]; may be left out if n_inputs is 0 */
    /* [1][n_weights] if all rows share them, or [rows][n_weights]; may be left out if n_weights
     * is 0. */
    qs_const_matrix weights;
    qs_matrix outputs; /* [rows][n_outputs] */

    /* The gradients are those of sum(cotangents * outputs). Leave out any that you do not need. If
     * you leave out both, you may leave out the cotangents too. */
    qs_const_matrix cotangents; /* [rows][n_outputs] */
    qs_matrix input_grads;      /* the shape of inputs */
    qs_matrix weight_grads;     /* the shape of weights; summed over rows if they are shared */

    /* If not NULL, this callback runs on the caller's thread up to 50 times a second as the work
     * goes on, and a last time when all rows are done. It returns false to cancel the call. It must
     * not run or destroy the simulator. */
    bool (*progress)(void *context, size_t rows_done, size_t rows);
    void *progress_context;

    /* If not NULL, the call samples the circuit's bits in place of computing its outputs, and takes
     * no gradients. `outputs` is then of uint64_t, with a column for each shot. An outcome has
     * qs_circuit_n_bits bits, and the circuit's first bit is the most significant. */
    const qs_shots *shots;

    uint64_t flags; /* a sum of the constants below */

    /* If not NULL, the call overwrites this with the facts of its failure, or with zeros if it
     * succeeds. Calls that run at the same time need one each. */
    qs_failure *failure;

    /* If not NULL, the call writes or reads these states. Shots and Jacobians take none. */
    const qs_kept_states *kept;

    uint64_t reserved[5];
} qs_batch;

/* A flag of a batch. With it, NaN or infinity in the cotangents or in the gradients is no error:
 * the gradients that depend on such a number are not finite, and other rows' are unaffected.
 * Training with a scaled loss relies on that. Inputs, weights and outputs must still be finite. */
#define QS_ALLOW_NONFINITE_GRADS 1

/* Computes the outputs, and the gradients that the batch has arrays for. All arrays are in host
 * memory, and the call returns when they are complete. Several threads may call at once.
 *
 * NaN or infinity is an error, whether it is in the data or comes out of an angle such as log(-1).
 * The message starts with a row that has such a number, as in "row 7", or names a shared weight's
 * column. The batch's `failure` also gets the row. After an error, the arrays that are written hold
 * unspecified values.
 *
 * A device that runs out of memory frees the idle states of all simulators, and then tries fewer
 * rows at a time. If a device fails, the others take its rows and the report says so. With fixed
 * shares, or with no device left, the call fails with that device's error. */
QS_API qs_status qs_simulator_run(qs_simulator *simulator, const qs_batch *batch, qs_error *err);

/* Works like qs_simulator_run, but gives the derivatives of each output of each row, and takes
 * neither cotangents nor shots. `input_grads` is [rows][n_outputs * n_inputs], with the derivative
 * of output o by input i in column o * n_inputs + i. `weight_grads` is [rows][n_outputs *
 * n_weights], in the same order. One of the two may be left out. The call costs one gradient for
 * each output. */
QS_API qs_status qs_simulator_jacobian(qs_simulator *simulator, const qs_batch *batch,
                                       qs_error *err);

/* The columns by which a tangent differentiates. Each list has distinct numbers of columns, in any
 * order. Leave out the columns whose tangents are zero, since each chosen column costs time. */
typedef struct qs_tangent {
    const size_t *inputs;
    size_t n_inputs;
    const size_t *weights;
    size_t n_weights;
    /* If true, the simulator's own outputs come first, and their tangents after them. */
    bool with_outputs;
    /* If true, the weights' tangents are the last inputs and not the last weights. They can then
     * differ from row to row while the rows share the weights. */
    bool weights_by_row;
    uint64_t reserved[4];
} qs_tangent;

/* Creates a simulator with the same options, whose outputs are the derivatives of this one's in a
 * direction: the Jacobian-vector product. Its inputs are this simulator's and then a tangent for
 * each chosen input, and so are its weights. Either simulator may outlive the other.
 *
 * The new simulator has gradients as any other has, and its own tangent gives the next order. It
 * has no shots and no Jacobian. Each order takes one more wire, also in each matrix that a chosen
 * column reaches. The highest order is 8, and in float32 it is 4. Tangents may have any size at
 * which the results are in range. Under QS_ALLOW_NONFINITE_GRADS, tangents and outputs count as
 * gradients. */
QS_API qs_status qs_simulator_tangent(const qs_simulator *simulator, const qs_tangent *tangent,
                                      qs_simulator **out, qs_error *err);

/* Where the arrays of a batch are, for qs_simulator_run_cuda. */
typedef struct qs_cuda_place {
    unsigned card; /* the GPU, as in "cuda:1"; the arrays belong to its primary context */
    void *stream;  /* a CUstream or cudaStream_t of that GPU; NULL is the default stream */
    /* Memory on the GPU for the call to work in, or NULL for the simulator's own. */
    void *scratch;
    size_t scratch_bytes;
    uint64_t reserved[4];
} qs_cuda_place;

/* Works like qs_simulator_run, for arrays in a CUDA GPU's memory, in the order of the caller's
 * stream.
 *
 * If all of the simulator's devices are CUDA GPUs, or the devices are "auto", the call only queues
 * its work. It then does not call `progress`, a bad row gives NaN, and no device takes over from
 * another. After one call with the same shapes, such a call can be captured into a CUDA graph. The
 * graph uses the simulator's memory, so keep the simulator alive. Shots need a seed to be captured.
 *
 * With any other device, the call copies the arrays through the host and waits, and capture is
 * refused. */
QS_API qs_status qs_simulator_run_cuda(qs_simulator *simulator, const qs_batch *batch,
                                       const qs_cuda_place *place, qs_error *err);

/* Gives the size of the scratch with which qs_simulator_run_cuda is fastest on this batch. The
 * batch's data pointers are ignored. A smaller scratch works too, with fewer rows at a time. A
 * scratch that is too small for one row is refused, and the message gives the size needed. */
QS_API qs_status qs_simulator_scratch_bytes(qs_simulator *simulator, const qs_batch *batch,
                                            unsigned card, size_t *bytes, qs_error *err);

/* Gives the row_bytes of qs_kept_states for this batch, which is either 0 or a multiple of 16 that
 * depends only on the circuit and the precision. The batch's data
 * pointers and its `kept` are ignored, and no device is opened. `on_gpu` says whether the calls may
 * be those of qs_simulator_run_cuda; a size for those suits qs_simulator_run too. The size is 0 if
 * keeping the states would save no time, or if all rows together would exceed max_kept. */
QS_API qs_status qs_simulator_kept_bytes(qs_simulator *simulator, const qs_batch *batch,
                                         bool on_gpu, size_t *row_bytes, qs_error *err);

/* A shard is a range of consecutive rows that one device ran. */
typedef struct qs_shard {
    char device[32];
    size_t first_row, rows;
    double seconds;    /* 0 for a call that did not wait */
    char failure[256]; /* why the device gave up, in an entry without rows; otherwise empty */
    uint64_t reserved[4];
} qs_shard;

/* Says which device ran which rows in the last call that succeeded. The shards come first, in row
 * order, and a device may have several. After them comes an entry for each device that failed. The
 * function stores the first `capacity` entries, and returns the number of all entries. */
QS_API size_t qs_simulator_report(qs_simulator *simulator, qs_shard *shards, size_t capacity);

/* ---- Benchmarks ---- */

/* Works like qs_simulator_run, and gives the seconds that the slowest device took with the data
 * already in its memory. This is wall-clock time, from before the angles are prepared until the
 * gradients are finished. */
QS_API qs_status qs_simulator_time(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                                   qs_error *err);

/* Measures the peak rate, in multiply-adds per second, of each of the simulator's devices in turn,
 * and gives the sum. Each device takes a fraction of a second. */
QS_API qs_status qs_simulator_ceiling(qs_simulator *simulator, qs_precision precision, double *rate,
                                      qs_error *err);

#ifdef __cplusplus
}
#endif

#endif
