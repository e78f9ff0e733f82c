import pytest
from planted import check_fault_is_found, every_fault


@every_fault
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_verify_finds_a_fault_in_a_runner(user, envs, cpu_for_fault, fault, model, precision):
    env = {"PATH": f"{envs}/torch/bin:$PATH", "PYTHONPATH": str(user.root / "tests/faults/pytorch")}
    check_fault_is_found(
        user, fault, model, {"engine": "pytorch", "env": env}, cpu_for_fault, precision=precision
    )
