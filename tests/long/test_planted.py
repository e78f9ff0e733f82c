import pytest
from planted import check_fault_is_found, every_fault


@every_fault
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_verify_finds_a_fault_in_the_cpu_engine(user, cpu_for_fault, fault, model, precision):
    if precision == "bf16" and not user.has_bf16():
        pytest.skip("this CPU has no bf16")
    toolchain = {"worker": str(user.build / "bin/faulty-worker")}
    check_fault_is_found(user, fault, model, toolchain, cpu_for_fault, precision=precision)
