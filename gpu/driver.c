#include "gpu/driver.h"

const char *const qs_gpu_kernel_names[QS_GPU_KERNELS] = {
    [QS_KERNEL_EVALUATE] = "qs_evaluate",
    [QS_KERNEL_PREPARE] = "qs_prepare",
    [QS_KERNEL_FORWARD] = "qs_forward",
    [QS_KERNEL_ADJOINT] = "qs_adjoint",
    [QS_KERNEL_OUTPUTS] = "qs_outputs",
    [QS_KERNEL_ADD_UP] = "qs_add_up",
    [QS_KERNEL_FINISH] = "qs_finish",
    [QS_KERNEL_UNWIND] = "qs_unwind",
    [QS_KERNEL_ROW_GRADS] = "qs_row_grads",
    [QS_KERNEL_WEIGHT_SUMS] = "qs_weight_sums",
    [QS_KERNEL_ACCUMULATE] = "qs_accumulate",
    [QS_KERNEL_CLEAR_TAGS] = "qs_clear_tags",
    [QS_KERNEL_PEAK_RATE] = "qs_peak_rate",
    [QS_KERNEL_JOIN] = "qs_join",
    [QS_KERNEL_NORMALISE] = "qs_normalise",
    [QS_KERNEL_EMBED] = "qs_embed",
    [QS_KERNEL_UNEMBED] = "qs_unembed",
    [QS_KERNEL_TALLY] = "qs_tally",
    [QS_KERNEL_READ_OUT] = "qs_read_out",
    [QS_KERNEL_PULL] = "qs_pull",
    [QS_KERNEL_GROW] = "qs_grow",
    [QS_KERNEL_DRAW] = "qs_draw",
    [QS_KERNEL_PREPARE_MATRICES] = "qs_prepare_matrices",
    [QS_KERNEL_PROBE] = "qs_probe",
    [QS_KERNEL_CHECK] = "qs_check",
    [QS_KERNEL_MULTIPLY] = "qs_multiply",
    [QS_KERNEL_OUTER_PRODUCTS] = "qs_outer_products",
    [QS_KERNEL_FINISH_MATRICES] = "qs_finish_matrices",
    [QS_KERNEL_SHORT_SUMS] = "qs_short_sums",
    [QS_KERNEL_COUNT_OUT] = "qs_count_out",
    [QS_KERNEL_ADD_ARRAYS] = "qs_add_arrays",
    [QS_KERNEL_INTERPOLATE] = "qs_interpolate",
    [QS_KERNEL_DIFFERENTIATE] = "qs_differentiate",
    [QS_KERNEL_SPLIT_GRID] = "qs_split_grid",
    [QS_KERNEL_TENSOR_INTERPOLATE] = "qs_tensor_interpolate",
    [QS_KERNEL_SPREAD] = "qs_spread",
    [QS_KERNEL_SPREAD_FEW] = "qs_spread_few",
    [QS_KERNEL_REAL_PRODUCT] = "qs_real_product",
    [QS_KERNEL_PACK_STARTS] = "qs_pack_starts",
    [QS_KERNEL_UNPACK_STARTS] = "qs_unpack_starts",
    [QS_KERNEL_PACK_MATRIX] = "qs_pack_matrix",
    [QS_KERNEL_UNPACK_SLOPES] = "qs_unpack_slopes",
    [QS_KERNEL_MIXED_PREPARE] = "qs_mixed_prepare",
    [QS_KERNEL_MIXED_FORWARD] = "qs_mixed_forward",
    [QS_KERNEL_MIXED_ADJOINT] = "qs_mixed_adjoint",
    [QS_KERNEL_MIXED_CONTRACT] = "qs_mixed_contract",
    [QS_KERNEL_MIXED_OUTPUTS] = "qs_mixed_outputs",
    [QS_KERNEL_MIXED_START_SLOPES] = "qs_mixed_start_slopes",
    [QS_KERNEL_MIXED_ADD] = "qs_mixed_add",
    [QS_KERNEL_MIXED_FINISH] = "qs_mixed_finish",
    [QS_KERNEL_MIXED_TOTALS] = "qs_mixed_totals",
    [QS_KERNEL_MIXED_PRODUCTS] = "qs_mixed_products",
    [QS_KERNEL_MIXED_BRAS] = "qs_mixed_bras",
    [QS_KERNEL_SCALE_TANGENT] = "qs_scale_tangent"};

bool qs_gpu_has_kernel(qs_gpu_module module, unsigned kernel) {
    if (module.tangent || kernel == QS_KERNEL_SCALE_TANGENT)
        return module.tangent && kernel == QS_KERNEL_SCALE_TANGENT;
    if (module.mixed)
        return kernel >= QS_KERNEL_MIXED_PREPARE || kernel == QS_KERNEL_EVALUATE ||
               kernel == QS_KERNEL_ADD_UP ||
               (kernel >= QS_KERNEL_UNWIND && kernel <= QS_KERNEL_ACCUMULATE) ||
               kernel == QS_KERNEL_GROW || kernel == QS_KERNEL_DRAW;
    if (module.shortcuts)
        return kernel >= QS_KERNEL_COUNT_OUT && kernel < QS_KERNEL_MIXED_PREPARE;
    if (module.register_bits == QS_GPU_FEW_REGISTER_BITS)
        return kernel < QS_KERNEL_JOIN;
    if (!module.stored)
        return kernel < QS_KERNEL_NORMALISE;
    return kernel < (module.dense ? QS_KERNEL_COUNT_OUT : QS_KERNEL_PREPARE_MATRICES);
}
