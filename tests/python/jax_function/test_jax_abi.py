"""The boundary with XLA: our declarations of its structs, and calls that qshard.jax never makes."""

import os

import jax
import numpy as np
import pytest

import qshard as qs
from models import ROOT, cosine_circuit
from processes import run

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

# For each of our structs: XLA's name, and our fields as ours=theirs where the two differ.
COMMON = "size=struct_size extensions=extension_start"
STRUCTS = {
    "version": ("Api_Version", f"{COMMON} major=major_version minor=minor_version"),
    "metadata": ("Metadata", "size=struct_size version=api_version traits"),
    "extension": ("Metadata_Extension", "type=extension_base.type metadata"),
    "error_request": ("Error_Create_Args", f"{COMMON} message code=errc"),
    "stream_request": ("Stream_Get_Args", f"{COMMON} context=ctx stream"),
    "gpu_request": ("DeviceOrdinal_Get_Args", f"{COMMON} context=ctx gpu=device_ordinal"),
    "api": (
        "Api",
        "create_error=XLA_FFI_Error_Create get_stream=XLA_FFI_Stream_Get "
        "get_gpu=XLA_FFI_DeviceOrdinal_Get",
    ),
    "buffer": ("Buffer", "type=dtype data rank shape=dims"),
    "buffers": ("Args", "count=size types items=args"),
    "buffers ": ("Rets", "count=size types items=rets"),
    "string": ("ByteSpan", "data=ptr length=len"),
    "attributes": ("Attrs", "count=size types names items=attrs"),
    "frame": (
        "CallFrame",
        f"{COMMON} api context=ctx stage operands=args results=rets attributes=attrs",
    ),
}
CONSTANTS = [
    "MAJOR=API_MAJOR",
    "METADATA=Extension_Metadata",
    "EXECUTE=ExecutionStage_EXECUTE",
    "BUFFER=ArgType_BUFFER",
    "BUFFER=RetType_BUFFER",
    "STRING=AttrType_STRING",
    *(f"{name}=DataType_{name}" for name in ("U8", "F32", "F64", "C64", "C128")),
    *(
        f"{name}=Error_Code_{name}"
        for name in ("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "INTERNAL")
    ),
]


def test_our_declarations_match_the_header_of_jaxlib():
    claims = ["QS_XLA_MINOR <= XLA_FFI_API_MINOR"]
    claims += ["(int)QS_XLA_{} == (int)XLA_FFI_{}".format(*pair.split("=")) for pair in CONSTANTS]
    for ours, (theirs, fields) in STRUCTS.items():
        for names in (field.split("=") for field in fields.split()):
            for measure in "offsetof({}, {})", "sizeof((({} *)0)->{})":
                claims.append(
                    f"{measure.format(f'qs_xla_{ours}', names[0])} == "
                    f"{measure.format(f'XLA_FFI_{theirs}', names[-1])}"
                )
    source = '#include "xla_abi.h"\n#include <xla/ffi/api/c_api.h>\n'
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    folders = f"-I{ROOT / 'python' / 'native'}", f"-I{jax.ffi.include_dir()}"
    run(os.getenv("CC", "cc"), "-std=c11", "-fsyntax-only", *folders, "-xc", "-", input=source)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"operands": "x"}, "not one that qshard.jax makes"),
        ({"operands": "xy"}, "not one that qshard.jax makes"),
        ({"results": "W"}, "not one that qshard.jax makes"),
        ({"key": 3}, "not one that qshard.jax makes"),
        ({"x": np.ones((3, 1), np.float32)}, "not one that qshard.jax makes"),
        ({"x": np.float64(1)}, "not one that qshard.jax makes"),
        ({"x": np.ones((2, 1))}, "inputs has 2 rows; it needs 3"),
        ({"key": "{\n"}, "Expecting property name"),
    ],
)
def test_the_handler_refuses_a_malformed_call(change, message):
    g = qs.jax.function(cosine_circuit())
    attributes = {"key": g._runner.key, "operands": "xw", "results": "y"} | change
    x = attributes.pop("x", np.ones((3, 1)))
    call = jax.ffi.ffi_call("qshard_run", jax.ShapeDtypeStruct((3, 1), np.float64))
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match=message):
        call(x, np.ones(1), **attributes).block_until_ready()
