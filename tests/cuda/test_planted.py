from planted import check_fault_is_found, every_fault


@every_fault
def test_verify_finds_a_fault_in_the_gpu_engine(user, gpus, fault, model):
    devices = {"device": "gpu", "count": 2 if fault == "rank" else 1}
    toolchain = {"worker": str(user.build / "bin/faulty-worker")}
    check_fault_is_found(
        user, fault, model, toolchain, devices, gpus, precision="bf16", deterministic=True
    )
