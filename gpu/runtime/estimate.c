/* An optimistic estimate of a call's time on a device that has not been measured. It is a roofline
 * model, in which a row is limited either by arithmetic or by its copies to and from the host:
 *
 *   per_row = max(multiply-adds / peak rate, bytes / link rate) */
#include "gpu/runtime/mixed.h"

#include <math.h>

qs_estimate qs_gpu_estimate(const qs_device *device, const qs_slice *whole) {
    /* The best rates that any device is likely to reach. The first two are float32 multiply-adds
     * per second for one compute unit of a GPU and of the host. The last is bytes per second
     * between the host and the device. */
    static const double gpu_unit_rate = 2.6e11, host_unit_rate = 2e10, link_rate = 5e10;
    enum { TILE_BITS = QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_REGISTER_BITS };
    const qs_program *program = whole->program;
    const double peak = device->units * (device->is_host ? host_unit_rate : gpu_unit_rate) /
                        (whole->precision == QS_FLOAT64 ? 2 : 1);
    const unsigned row_bits = (unsigned)qs_max(program->n_bits, QS_GPU_MANY_REGISTER_BITS);
    const size_t filling = (size_t)device->units << TILE_BITS >> row_bits;
    const double work =
        program->mixed ? qs_gpu_mixed_work(whole, device->units, filling) : qs_slice_work(whole);
    const double computing = work / peak;
    const double copying = whole->stopwatch ? 0 : (double)qs_slice_row_bytes(whole) / link_rate;
    /* A compute unit holds one tile of amplitudes, and the grain is the number of rows that fill
     * all units. Where copies are the limit, the rows of one unit are enough. */
    const size_t units = copying > computing ? 1 : device->units;
    return (qs_estimate){.latency = 1.5e-5,
                         .per_row = fmax(computing, copying),
                         .grain = qs_max(1, units << TILE_BITS >> row_bits)};
}
