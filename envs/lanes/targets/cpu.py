"""The CPU back end. It compiles a kernel to a function in this process, which is freed once nothing refers to it."""

import ctypes
from dataclasses import dataclass
from typing import Any, Self, override

from llvmlite import binding as llvm

from . import cpu_entry_point, cpu_scheduler, toolchain
from .base import Kernel, KernelIR, Target

OPTIMIZATION_LEVEL = 3
# An env step is longer than the out-of-order window, so the instructions that others depend on should come first.
DEFAULT_OPTIONS = ("-misched-prera-direction=topdown",)
HOST_TRIPLE: str = llvm.get_process_triple()
COMPILER_DIGEST = toolchain.compute_compiler_digest(__file__, cpu_entry_point.__file__, cpu_scheduler.__file__)

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
for _name in cpu_entry_point.PYTHON_FUNCTIONS:
    llvm.add_symbol(_name, ctypes.cast(ctypes.pythonapi[_name], ctypes.c_void_p).value)


@dataclass(frozen=True, kw_only=True)
class CPUTarget(Target):
    """A processor. Its kernels run in the calling thread, so the host must support its instruction set.

    Attributes:
        triple: LLVM's target triple.
        processor: LLVM's name for the processor, such as "znver4" or "generic".
        features: The extensions to enable or disable on top of the processor's, such as "+avx2,-avx512f".
        options: The LLVM command-line options to compile with.
    """

    triple: str = HOST_TRIPLE
    processor: str
    features: str = ""
    options: tuple[str, ...] = DEFAULT_OPTIONS

    @classmethod
    def detect_host(cls) -> Self:
        """Return the target for this machine's processor, with all of its features."""
        return cls(processor=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten())

    @property
    @override
    def name(self) -> str:
        return self.processor

    @property
    @override
    def width(self) -> int:
        return 16 if self._has_avx512 else 8

    @property
    def _has_avx512(self) -> bool:
        return "+avx512f" in self.features

    @override
    def _get_fingerprint(self) -> str:
        return f"{COMPILER_DIGEST} {self!r}"

    @override
    def _compile(self, kernel_ir: KernelIR) -> bytes:
        module_text = cpu_entry_point.add_entry_points(kernel_ir.text, kernel_ir.array_count)
        toolchain.set_options(*self.options)
        with (
            llvm.create_context() as context,
            llvm.parse_assembly(module_text, context) as module,
            self._create_target_machine() as target_machine,
        ):
            toolchain.optimize_module(module, target_machine)
            if not self._should_use_custom_scheduler(kernel_ir):
                toolchain.set_options("-enable-misched=1")
                return bytes(target_machine.emit_object(module))
            toolchain.set_options("-enable-misched=0")  # LLVM's machine scheduler would undo the custom schedule
            scheduled_text = cpu_scheduler.schedule_module(str(module))
            with llvm.parse_assembly(scheduled_text, context) as scheduled_module:
                return bytes(target_machine.emit_object(scheduled_module))

    @override
    def _link(self, kernel_ir: KernelIR, code: bytes) -> Kernel:
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._create_target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return cpu_entry_point.create_kernel(engine, kernel_ir.text, len(code))

    def _create_target_machine(self) -> Any:
        llvm_target = llvm.Target.from_triple(self.triple)
        return llvm_target.create_target_machine(self.processor, self.features, OPTIMIZATION_LEVEL, jit=True)

    def _should_use_custom_scheduler(self, kernel_ir: KernelIR) -> bool:
        """The custom schedule needs the 32 vector registers of AVX-512."""
        return self._has_avx512 and kernel_ir.text.count("\n") <= cpu_scheduler.MAX_KERNEL_LINES
