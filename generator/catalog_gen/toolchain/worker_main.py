"""The worker of toolchain/workers.py. It runs as a script and imports only the library it hosts.

It answers one JSON line with another. LLVM reports most errors by aborting, so each request runs
in a fork: an abort then costs a few milliseconds instead of a new import.
"""

import json
import os
import re
import resource
import signal
import sys
import tempfile
import traceback
from base64 import b64decode, b64encode
from collections.abc import Callable

TRIPLE = "nvptx64-nvidia-cuda"

Actions = dict[str, Callable[..., object]]


def load_llvmlite() -> Actions:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()

    def emit(text: str, target: str, features: str) -> object:
        machine = binding.Target.from_triple(TRIPLE).create_target_machine(
            cpu=target, features=features, codemodel="default"
        )
        try:
            module = binding.parse_assembly(text)
            module.triple, module.data_layout = TRIPLE, str(machine.target_data)
            module.verify()
        except RuntimeError as error:
            print(f"error: {str(error).removeprefix('LLVM IR parsing error').strip()}", flush=True)
            return None
        return machine.emit_assembly(module)

    return {"version": lambda: ".".join(map(str, binding.llvm_version_info)), "emit": emit}


def load_triton() -> Actions:
    from triton._C.libtriton import ir, llvm

    llvm.init_targets()

    def version() -> str:
        # Triton tells its LLVM's version only by stamping it on a module.
        context, llvm_context = ir.context(), llvm.context()
        ir.load_dialects(context)
        module = llvm.to_module(ir.builder(context).create_module(), llvm_context)
        llvm.add_version_info(module)
        return str(re.findall(r"LLVM version ([\w.]+)", str(module))[0])

    def emit(text: str, target: str, features: str) -> object:
        return llvm.translate_to_asm(text, TRIPLE, target, features, [], False, False, False)

    return {"version": version, "emit": emit}


def load_nvvm() -> Actions:
    from cuda.bindings import nvjitlink, nvvm

    # These calls load the libraries, which would otherwise happen in every fork.
    nvvm.version()
    link_version = "{}.{}".format(*nvjitlink.version())

    def fetched(size: Callable[..., int], fetch: Callable[..., None], handle: int) -> bytes:
        fetch(handle, buffer := bytearray(size(handle)))
        return bytes(buffer)

    def emit(text: str, target: str) -> object:
        program = nvvm.create_program()
        nvvm.add_module_to_program(program, text.encode(), len(text.encode()), "module")
        try:
            nvvm.compile_program(program, 1, [f"-arch={target.replace('sm_', 'compute_')}"])
        except nvvm.nvvmError as error:
            if error.status == nvvm.Result.ERROR_OUT_OF_MEMORY:
                raise
            log = fetched(nvvm.get_program_log_size, nvvm.get_program_log, program)
            print("error:", log.decode().rstrip("\0").strip() or error, flush=True)
            return None
        ptx = fetched(nvvm.get_compiled_result_size, nvvm.get_compiled_result, program)
        return ptx.decode().rstrip("\0")

    def link(cubin: str, target: str) -> object:
        linker, data = nvjitlink.create(1, [f"-arch={target}"]), b64decode(cubin)
        try:
            nvjitlink.add_data(linker, nvjitlink.InputType.CUBIN, data, len(data), "module")
            nvjitlink.complete(linker)
        except nvjitlink.nvJitLinkError as error:
            log = fetched(nvjitlink.get_error_log_size, nvjitlink.get_error_log, linker)
            print(log.decode().rstrip("\0").strip() or error, flush=True)
            return None
        linked = fetched(nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin, linker)
        return b64encode(linked).decode()

    return {"link_version": lambda: link_version, "emit": emit, "link": link}


LIBRARIES = {"llvmlite": load_llvmlite, "triton": load_triton, "libNVVM": load_nvvm}


def in_fork(action: Callable[..., object], arguments: dict[str, object], timeout: float) -> object:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        if (child := os.fork()) == 0:
            try:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                signal.setitimer(signal.ITIMER_REAL, timeout)
                output.write(json.dumps(action(**arguments)).encode())
                output.flush()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        log.seek(0)
        value = json.load(output) if status == 0 else None
        return [status, value, log.read().decode(errors="replace")]


def main(library: str, timeout: float) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # SIGALRM's default action ends a process even while it is inside the library.
    signal.setitimer(signal.ITIMER_REAL, timeout)
    actions = LIBRARIES[library]()
    signal.setitimer(signal.ITIMER_REAL, 0)
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(in_fork(actions[name], arguments, timeout)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
