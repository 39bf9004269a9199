/* Modules and launches. A module only names a variant, which PoCL builds when it first runs. */
#include "cuda/stand_in/memory.h"
#include "cuda/stand_in/streams.h"
#include "gpu/mixed_records.h"
#include "gpu/shortcut_records.h"
#include "gpu/tangent_records.h"

#include <string.h>

typedef struct loaded_module {
    object head;
    unsigned variant;
} loaded_module;

static const struct {
    const char *name;
    size_t argument_bytes;
    bool sweeps;
} kernels[] = {
    {"qs_evaluate", sizeof(qs_angles_arguments), false},
    {"qs_prepare", sizeof(qs_prepare_arguments), false},
    {"qs_forward", sizeof(qs_sweep_arguments), true},
    {"qs_adjoint", sizeof(qs_sweep_arguments), true},
    {"qs_outputs", sizeof(qs_sweep_arguments), false},
    {"qs_add_up", sizeof(qs_sum_arguments), false},
    {"qs_finish", sizeof(qs_both_angles_arguments), false},
    {"qs_unwind", sizeof(qs_angles_arguments), false},
    {"qs_row_grads", sizeof(qs_angles_arguments), false},
    {"qs_weight_sums", sizeof(qs_weight_arguments), false},
    {"qs_accumulate", sizeof(qs_accumulate_arguments), false},
    {"qs_clear_tags", sizeof(qs_tag_arguments), false},
    {"qs_peak_rate", sizeof(qs_peak_rate_arguments), false},
    {"qs_join", sizeof(qs_block_arguments), false},
    {"qs_normalise", sizeof(qs_embed_arguments), false},
    {"qs_embed", sizeof(qs_embed_arguments), false},
    {"qs_unembed", sizeof(qs_embed_arguments), false},
    {"qs_tally", sizeof(qs_readout_arguments), false},
    {"qs_read_out", sizeof(qs_readout_arguments), false},
    {"qs_pull", sizeof(qs_readout_arguments), false},
    {"qs_grow", sizeof(qs_readout_arguments), false},
    {"qs_draw", sizeof(qs_readout_arguments), false},
    {"qs_prepare_matrices", sizeof(qs_matrix_arguments), false},
    {"qs_probe", sizeof(qs_matrix_arguments), false},
    {"qs_check", sizeof(qs_matrix_arguments), false},
    {"qs_multiply", sizeof(qs_product_arguments), false},
    {"qs_outer_products", sizeof(qs_product_arguments), false},
    {"qs_finish_matrices", sizeof(qs_matrix_arguments), false},
    {"qs_short_sums", sizeof(qs_weight_arguments), false},
    {"qs_count_out", sizeof(qs_counting_arguments), false},
    {"qs_add_arrays", sizeof(qs_parts_arguments), false},
    {"qs_interpolate", sizeof(qs_grid_arguments), false},
    {"qs_differentiate", sizeof(qs_grid_arguments), false},
    {"qs_split_grid", sizeof(qs_grid_arguments), false},
    {"qs_tensor_interpolate", sizeof(qs_grid_arguments), false},
    {"qs_spread", sizeof(qs_grid_arguments), false},
    {"qs_spread_few", sizeof(qs_grid_arguments), false},
    {"qs_real_product", sizeof(qs_real_product_arguments), false},
    {"qs_pack_starts", sizeof(qs_linear_arguments), false},
    {"qs_unpack_starts", sizeof(qs_linear_arguments), false},
    {"qs_pack_matrix", sizeof(qs_linear_arguments), false},
    {"qs_unpack_slopes", sizeof(qs_linear_arguments), false},
    {"qs_mixed_prepare", sizeof(qs_mixed_table_arguments), false},
    {"qs_mixed_forward", sizeof(qs_mixed_pass_arguments), false},
    {"qs_mixed_adjoint", sizeof(qs_mixed_pass_arguments), false},
    {"qs_mixed_contract", sizeof(qs_mixed_contract_arguments), false},
    {"qs_mixed_outputs", sizeof(qs_mixed_output_arguments), false},
    {"qs_mixed_start_slopes", sizeof(qs_mixed_state_arguments), false},
    {"qs_mixed_add", sizeof(qs_mixed_add_arguments), false},
    {"qs_mixed_finish", sizeof(qs_mixed_table_arguments), false},
    {"qs_mixed_totals", sizeof(qs_mixed_state_arguments), false},
    {"qs_mixed_products", sizeof(qs_mixed_state_arguments), false},
    {"qs_mixed_bras", sizeof(qs_mixed_state_arguments), false},
    {"qs_scale_tangent", sizeof(qs_tangent_arguments), false},
};

enum { OLDEST_ARCHITECTURE = 35 }; /* that any supported toolkit builds for */
enum { N_KERNELS = sizeof kernels / sizeof *kernels };

/* Reads no further than the first difference, which is in the header if the sizes differ. */
static bool is_image_of(const char *image, const variant *candidate) {
    size_t size = 0, same = 0;
    char *fatbin = read_file(candidate->fatbin, &size);
    while (same < size && image[same] == fatbin[same])
        same++;
    free(fatbin);
    return same == size;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER(NO_CAPTURE);
    unsigned index = 0;
    while (index < N_VARIANTS && !is_image_of(image, &variants[index]))
        index++;
    REQUIRE(index < N_VARIANTS, CUDA_ERROR_INVALID_IMAGE, "the image is none of this build's");
    const int architecture = machine.gpus[current_gpu()].traits.architecture;
    if (architecture && architecture < OLDEST_ARCHITECTURE)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    loaded_module *made = object_new(MODULE, sizeof *made);
    object_make_lasting(&made->head);
    made->variant = index;
    *module = as_pointer(made->head.id);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    ENTER(ALWAYS_ACTS | NO_CAPTURE);
    FIND(loaded_module, self, object_of(MODULE, hmod));
    object_free(&self->head);
    return caller.fault;
}

/* A function's handle is its module's plus the kernel's index. */
CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    ENTER(0);
    FIND(loaded_module, self, object_of(MODULE, hmod));
    unsigned index = 0;
    while (index < N_KERNELS && strcmp(kernels[index].name, name) != 0)
        index++;
    REQUIRE(index < N_KERNELS, CUDA_ERROR_NOT_FOUND, "the stand-in lacks the kernel %s", name);
    *hfunc = as_pointer(self->head.id + index);
    return CUDA_SUCCESS;
}

static CUresult bind_buffer(task *item, unsigned index, const void *parameter) {
    CUdeviceptr address = 0;
    memcpy(&address, parameter, sizeof address);
    if (!address)
        return CUDA_SUCCESS;
    location at;
    TRY(locate(address, 0, &at));
    REQUIRE(at.gpu == current_gpu(), CUDA_ERROR_INVALID_VALUE,
            "buffer %u of %s is of another GPU or the host", index, item->kernel.kernel);
    /* A GPU faults on a misaligned load, and the kernels use vector loads on the scratch and on the
     * buffers after it. */
    const variant *how = &variants[item->kernel.variant];
    const size_t element = how->float64 && !how->tangent ? sizeof(double) : sizeof(float);
    REQUIRE(address % (index >= SCRATCH ? 16 : element) == 0, CUDA_ERROR_MISALIGNED_ADDRESS,
            "buffer %u of %s is not aligned", index, item->kernel.kernel);
    item->memory[index] = at.memory;
    item->kernel.buffers[index].data = at.data;
    item->kernel.buffers[index].bytes = at.bytes;
    return CUDA_SUCCESS;
}

static CUresult describe(const CUDA_KERNEL_NODE_PARAMS *k, task *item) {
    const uintptr_t index = (uintptr_t)k->func % HANDLE_STEP;
    FIND(loaded_module, from, object_of(MODULE, as_pointer((uintptr_t)k->func - index)));
    REQUIRE(index < N_KERNELS && k->gridDimX > 0 && k->gridDimX <= INT32_MAX && k->gridDimY == 1 &&
                k->gridDimZ == 1 && k->blockDimX == 1U << GROUP_BITS && k->blockDimY == 1 &&
                k->blockDimZ == 1 && k->sharedMemBytes == 0 && !k->extra,
            CUDA_ERROR_INVALID_VALUE, "the launch has the wrong shape");

    *item = (task){.kind = KERNEL,
                   .kernel = {.variant = from->variant,
                              .kernel = kernels[index].name,
                              .groups = k->gridDimX,
                              .argument_bytes = kernels[index].argument_bytes}};
    for (unsigned i = 0; i < N_BUFFERS; i++)
        TRY(bind_buffer(item, i, k->kernelParams[i]));
    memcpy(item->kernel.arguments, k->kernelParams[N_BUFFERS], item->kernel.argument_bytes);
    if (kernels[index].sweeps)
        item->kernel.rows = ((const qs_sweep_arguments *)k->kernelParams[N_BUFFERS])->rows;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    ENTER(0);
    FIND(stream, on, stream_of(hStream));
    const CUDA_KERNEL_NODE_PARAMS k = {.func = f,
                                       .gridDimX = gridDimX,
                                       .gridDimY = gridDimY,
                                       .gridDimZ = gridDimZ,
                                       .blockDimX = blockDimX,
                                       .blockDimY = blockDimY,
                                       .blockDimZ = blockDimZ,
                                       .sharedMemBytes = sharedMemBytes,
                                       .kernelParams = kernelParams,
                                       .extra = extra};
    task item;
    TRY(describe(&k, &item));
    current_counts()->kernel_launches++;
    return stream_add(on, item);
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    ENTER(0);
    task item;
    TRY(describe(nodeParams, &item));
    return graph_add(phGraphNode, hGraph, dependencies, numDependencies, item);
}
