/* The part of XLA's foreign function interface, version 0.3, that xla.c uses.
 *
 * jaxlib has a header for all of it, but building against that would make every `pip install`
 * download jaxlib, and tie a wheel to the version found: XLA refuses a handler newer than itself.
 * Within a major version the layout only grows at the ends of structs.
 * tests/python/jax_function/test_jax_abi.py checks every field and constant here against the
 * installed jaxlib's header.
 *
 * Each struct starts with its size and a list of extensions. For a struct that XLA allocates, only
 * the leading fields are declared. */
#ifndef QS_PYTHON_XLA_ABI_H
#define QS_PYTHON_XLA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { QS_XLA_MAJOR = 0, QS_XLA_MINOR = 3 };
enum { QS_XLA_METADATA = 1 };                  /* a type of extension */
enum { QS_XLA_EXECUTE = 3 };                   /* XLA's execution stage */
enum { QS_XLA_BUFFER = 1, QS_XLA_STRING = 4 }; /* types of operand or result, and of attribute */
enum { QS_XLA_U8 = 6, QS_XLA_F32 = 11, QS_XLA_F64 = 12, QS_XLA_C64 = 15, QS_XLA_C128 = 18 };
enum { QS_XLA_INVALID_ARGUMENT = 3, QS_XLA_RESOURCE_EXHAUSTED = 8, QS_XLA_INTERNAL = 13 };

typedef struct qs_xla_error qs_xla_error;

typedef struct qs_xla_version {
    size_t size;
    void *extensions;
    int major, minor;
} qs_xla_version;

typedef struct qs_xla_metadata {
    size_t size;
    qs_xla_version version;
    uint32_t traits;
} qs_xla_metadata;

typedef struct qs_xla_extension {
    size_t size;
    int type;
    void *next;
    qs_xla_metadata *metadata; /* present only if `type` is QS_XLA_METADATA */
} qs_xla_extension;

typedef struct qs_xla_error_request {
    size_t size;
    void *extensions;
    const char *message;
    int code;
} qs_xla_error_request;

typedef struct qs_xla_stream_request {
    size_t size;
    void *extensions, *context, *stream;
} qs_xla_stream_request;

typedef struct qs_xla_gpu_request {
    size_t size;
    void *extensions, *context;
    int32_t gpu;
} qs_xla_gpu_request;

typedef struct qs_xla_api {
    size_t size;
    void *extensions;
    qs_xla_version version;
    const void *internal;
    qs_xla_error *(*create_error)(qs_xla_error_request *request);
    void (*unused[3])(void);
    qs_xla_error *(*get_stream)(qs_xla_stream_request *request);
    void (*also_unused[12])(void);
    qs_xla_error *(*get_gpu)(qs_xla_gpu_request *request);
} qs_xla_api;

typedef struct qs_xla_buffer {
    size_t size;
    void *extensions;
    int type;
    void *data;
    int64_t rank;
    const int64_t *shape;
} qs_xla_buffer;

typedef struct qs_xla_buffers {
    size_t size;
    void *extensions;
    int64_t count;
    const int *types;
    void **items;
} qs_xla_buffers;

typedef struct qs_xla_string {
    const char *data; /* not terminated by a zero */
    size_t length;
} qs_xla_string;

typedef struct qs_xla_attributes {
    size_t size;
    void *extensions;
    int64_t count;
    const int *types;
    qs_xla_string **names;
    void **items;
} qs_xla_attributes;

typedef struct qs_xla_frame {
    size_t size;
    qs_xla_extension *extensions;
    const qs_xla_api *api;
    void *context;
    int stage;
    qs_xla_buffers operands, results;
    qs_xla_attributes attributes;
} qs_xla_frame;

#endif
