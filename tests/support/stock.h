/* Models, and parts of models, that several tests use. */
#ifndef TESTS_STOCK_H
#define TESTS_STOCK_H

#include "support/model.h"
#include "support/rng.h"

/* Appends constant gates that take |0...0> to an entangled state with no symmetry to hide behind.
 */
void stock_scramble(model *m, rng *r);

/* Appends outputs that see X, Y and Z on each wire, and a few strings across wires. */
void stock_probe(model *m, rng *r);

/* Has from 1 to `n_wires` of the letters, on wires below that, in any order. */
pauli_string stock_paulis(rng *r, unsigned n_wires, const char *letters);

/* `count` of the wires below `n_wires`, in any order. */
wire_list stock_wires(rng *r, unsigned n_wires, unsigned count);

/* Appends an excitation on any wires, inverted or not. It has as many of `n_controls` controls as
 * the wires allow, and a fermionic one has some of the other wires as its Z string. */
void stock_excite(model *m, rng *r, const textbook_excitation *gate, angle a, unsigned n_controls);

/* Appends a few of X, CNOT and SWAP, which only change the compiler's wire map. */
void stock_permute(model *m, rng *r);

/* An entangled state with one input and one weight, and no outputs. It ends in gates that only
 * relabel amplitudes, which a measurement must see through. */
model *stock_generic(unsigned n_wires, const char *name);

typedef enum ending { NO_OUTPUTS, MIXED_OUTPUTS, THE_STATE } ending;

/* As much of each kind of start and gate as the wires allow. The first two inputs are the two
 * amplitudes of the last wire, and on more than one wire the third is the bit of wire 0. Mixed
 * outputs are probabilities and expectations. */
model *stock_medley(unsigned n_wires, ending outputs);

/* Has drawn matrices of both kinds, some controlled and some inverted: one on each of one, three
 * and four wires, and `n_pairs` on two wires. It needs four wires, and has expectations as outputs.
 */
model *stock_matrices(unsigned n_wires, unsigned n_pairs);

/* A width for each way in which a device lays a state out, the first that takes tiles included. */
enum { N_WIDTHS = 8 };
extern const unsigned stock_widths[N_WIDTHS];

/* A classifier: an input on each wire, layers of two weights a wire and a ring of CNOTs, and an
 * output for each wire. */
model *stock_classifier(unsigned n_wires, unsigned n_layers);

/* Layers that each rotate every wire by an input and by a weight, with a ring of CZ between each
 * two. It has three inputs and two weights, which every use scales differently, and no outputs. */
model *stock_reuploading(unsigned n_wires, unsigned n_layers);

/* An input on each wire, and then layers of rotations with damping, and of CNOTs with depolarising
 * noise. The angles are multiples of two inputs and two weights. The strength is a constant, or
 * comes from one more parameter. */
model *stock_noisy_layers(unsigned n_wires, unsigned n_layers, node_kind kind, double strength);

/* Five noisy wires whose later gates all rows share. For kinds 0, 1 and 2, rows enter by
 * amplitudes, by gates among which some are trained, and by noisy rotations. */
model *stock_noisy_entrance(unsigned kind);

/* Much work for each row and little data: one input, one weight and one output. On any device,
 * LABORIOUS_MAX_ROWS of it with gradients last for many reports of progress. */
model *stock_laborious(void);
enum { LABORIOUS_MAX_ROWS = 1 << 24 };

#endif
