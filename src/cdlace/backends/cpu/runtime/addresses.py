"""What threads in machine code need and numba lacks: atomic words, and calls through an address."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import callconv, cgutils
from numba.extending import intrinsic

from cdlace.backends.cpu.runtime.jit import OPTIONS, Function
from cdlace.backends.cpu.runtime.linking import PIECE

_WORD = ir.IntType(64)
_BODY_TYPE = ir.FunctionType(_WORD, [_WORD] * 3)
_BODIES: dict[str, Any] = {}


def register(function: Function) -> str:
    """The name by which `bind` knows f(task, *arguments). Unlike a function, it can be cached."""
    name = f"{function.__module__}.{function.__name__}"
    _BODIES[name] = njit(function, no_cpython_wrapper=True, pipeline_class=PIECE, **OPTIONS)
    return name


@intrinsic
def read(typing: Any, address: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], _WORD.as_pointer()), "acquire", 8)

    return types.int64(types.int64), build


@intrinsic
def write(typing: Any, address: Any, value: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        builder.store_atomic(args[1], builder.inttoptr(args[0], _WORD.as_pointer()), "release", 8)

    return types.void(types.int64, types.int64), build


@intrinsic
def fetch_add(typing: Any, address: Any, amount: Any) -> Any:
    """Add atomically, and return the earlier value."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], _WORD.as_pointer())
        return builder.atomic_rmw("add", pointer, args[1], "acq_rel")

    return types.int64(types.int64, types.int64), build


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """`value` with its arrays' reference counts detached, which the threads would fight over."""
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *i) for i in items])
    return value


@intrinsic(prefer_literal=True)
def bind(typing: Any, name: Any, arguments: Any) -> Any:
    """The addresses of a function that `call` can call, and of `arguments` on the stack."""
    body, given = _BODIES[name.literal_value], (types.intp, *arguments)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        body.compile(given)
        compiled = body.overloads[given]
        function = ir.Function(builder.module, _BODY_TYPE, builder.module.get_unique_name("task"))
        function.linkage = "internal"
        inner, (address, task, result) = ir.IRBuilder(function.append_basic_block()), function.args
        values = inner.load(inner.inttoptr(address, args[1].type.as_pointer()))
        values = _borrowed(context, inner, arguments, values)
        context.add_linking_libs([compiled.library])
        status, value = context.call_internal_no_propagate(
            inner, compiled.fndesc, compiled.signature, [task, *cgutils.unpack_tuple(inner, values)]
        )
        if compiled.signature.return_type == types.float64:
            inner.store(value, inner.inttoptr(result, value.type.as_pointer()))
        other = inner.zext(status.is_error, _WORD)
        inner.ret(inner.select(status.is_user_exc, inner.ptrtoint(status.excinfoptr, _WORD), other))
        pointers = (function, cgutils.alloca_once_value(builder, args[1]))
        addresses = [builder.ptrtoint(pointer, _WORD) for pointer in pointers]
        return context.make_tuple(builder, signature.return_type, addresses)

    return types.UniTuple(types.int64, 2)(name, arguments), build


@intrinsic
def call(typing: Any, body: Any, arguments: Any, task: Any, result: Any) -> Any:
    """Run one task, and leave its float at `result`.

    Returns 0, or the address of the exception that it raised, or 1 for a failure that has none.
    """

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.call(builder.inttoptr(args[0], _BODY_TYPE.as_pointer()), args[1:])

    return types.int64(*[types.int64] * 4), build


@intrinsic
def raise_from(typing: Any, address: Any) -> Any:
    """Raise the exception whose address `call` returned."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        convention, exception = context.call_conv, builder.inttoptr(args[0], callconv.excinfo_ptr_t)
        status = convention._get_return_status(builder, callconv.RETCODE_USEREXC, exception)
        convention.return_status_propagate(builder, status)

    return types.void(types.int64), build
