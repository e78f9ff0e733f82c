from planted import check_fault_is_found, every_fault


@every_fault
def test_verify_finds_a_fault_in_the_gpu_engine(user, gpus, fault, model):
    toolchain = {"worker": str(user.build / "bin/faulty-worker")}
    check_fault_is_found(user, fault, model, toolchain, "gpu", gpus, precision="bf16", deterministic=True)
