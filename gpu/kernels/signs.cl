/* Applies any number of sign flips, such as a ring of CZ gates, at once. The host has worked out
 * which registers of each member they negate. */
#if QS_REGISTER_BITS == 4 && !QS_WIDE

QS_LEAF void flip_signs(const member *self, qs_instruction instruction, qs_amplitude *v) {
    const unsigned own = self->item & ((1U << self->args.team_bits) - 1);
    const unsigned negated = self->constants[instruction.list + own];
    EACH_REGISTER (j)
        if (negated >> j & 1) {
            v[j].re = -v[j].re;
            v[j].im = -v[j].im;
        }
}

#else
#define flip_signs(self, instruction, v) (void)0
#endif
