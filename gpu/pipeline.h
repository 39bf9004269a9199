/* Streams a slice through a device in chunks. The chunks go to a ring of frames in turn, so that
 * one's copies overlap another's kernels. */
#ifndef QS_GPU_PIPELINE_H
#define QS_GPU_PIPELINE_H

#include "gpu/launch.h"

enum { QS_GPU_FRAMES = 3 };

/* The first frame is open. All of them are idle before and after, even if it fails. */
qs_status qs_gpu_stream(qs_gpu_frame frames[QS_GPU_FRAMES], const qs_gpu_code *code,
                        qs_gpu_buffer tables, const qs_slice *slice, qs_error *err);

#endif
