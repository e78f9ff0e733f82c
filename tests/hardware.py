"""Made-up /sys trees, with the names and units of the kernel's documentation."""


class Hardware:
    def __init__(self, user):
        self.user = user
        self.root = user.folder / "root"
        self.root.mkdir()
        self.env = {"CNNBENCH_SYSTEM_ROOT": str(self.root)}

    def put(self, folder, **files):
        for name, text in files.items():
            self.user.write(self.root / folder / name, f"{text}\n")
        return self.root / folder

    def pci(self, bus_id, kind, vendor, device=1, link=(16, 16), best=(16, 16), slot=(16, 16)):
        """A device in a port of its own. A link is its GT/s and its width."""
        port = self.put(
            f"sys/devices/pci{bus_id[:7]}/0000:ff:01.0",
            **{"class": "0x060400"},
            max_link_speed=f"{slot[0]:.1f} GT/s PCIe",
            max_link_width=slot[1],
        )
        folder = self.put(
            port / bus_id,
            **{"class": f"{kind:#06x}00"},
            vendor=f"{vendor:#06x}",
            device=f"{device:#06x}",
            current_link_speed=f"{link[0]:.1f} GT/s PCIe",
            current_link_width=link[1],
            max_link_speed=f"{best[0]:.1f} GT/s PCIe",
            max_link_width=best[1],
        )
        entry = self.root / "sys/bus/pci/devices" / bus_id
        entry.parent.mkdir(parents=True, exist_ok=True)
        if not entry.is_symlink():
            entry.symlink_to(folder)
        return folder

    def amd_gpu(self, bus, partitions=1):
        nodes = self.put("sys/class/kfd/kfd/topology/nodes/0", gpu_id=0).parent
        for partition in range(partitions):
            properties = f"simd_count 1216\nlocation_id {bus << 8 | partition}\ndomain 0"
            self.put(nodes / str(len(list(nodes.iterdir()))), gpu_id=4711, properties=properties)
        return self.pci(f"0000:{bus:02x}:00.0", 0x1200, 0x1002, 0x74A1)

    def intel_gpu(self, bus, tiles):
        card = self.pci(f"0000:{bus:02x}:00.0", 0x0380, 0x8086, 0x0BD5)
        for tile in range(tiles):
            self.put(card / f"drm/card1/gt/gt{tile}", id=tile)
        return card

    def nvidia_gpus(self, *lines):
        """The four cool cards of the stand-in for NVML, but for these lines of its file."""
        for card in range(4):
            self.pci(f"0000:1{card}:00.0", 0x0302, 0x10DE)
        self.put("dev", kmsg="6,1,0,-;Linux version 6.8.0")
        self.env["LD_LIBRARY_PATH"] = str(self.user.build / "stand-in")
        self.env["STAND_IN_NVML"] = str(self.put(".", nvml="all throttle 1") / "nvml")
        with open(self.env["STAND_IN_NVML"], "a") as file:
            print(*lines, sep="\n", file=file)

    def infiniband_port(self, adapter, state="4: ACTIVE", rate="200 Gb/sec (4X HDR)", **more):
        physical = "2: Polling" if state == "1: DOWN" else "5: LinkUp"
        files = {"state": state, "phys_state": physical, "rate": rate, "link_layer": "InfiniBand"}
        port = self.put(f"sys/class/infiniband/{adapter}/ports/1", **{**files, **more})
        names = ["symbol_error", "port_rcv_errors", "link_error_recovery", "link_downed"]
        names += ["local_link_integrity_errors", "excessive_buffer_overrun_errors"]
        self.put(port / "counters", **dict.fromkeys(names, 0), port_xmit_wait=4711)
        return port

    def numa_node(self, node, gibibytes, cpus="0-3"):
        total = f"Node {node} MemTotal:       {int(gibibytes * 2**20)} kB"
        self.put(f"sys/devices/system/node/node{node}", meminfo=total, cpulist=cpus)

    def healthy_host(self):
        self.put("sys/devices/system/edac/mc/mc0", ue_count=0, ce_count=0)
        self.numa_node(0, 61.5)  # the kernel keeps some
        self.numa_node(1, 63)
        cpus = self.put("sys/devices/system/cpu", present="0-7", online="0-7")
        self.put(cpus / "smt", control="on", active=1)
        for cpu in range(8):
            clocks = {"cpuinfo_max_freq": 3_000_000, "cpuinfo_min_freq": 1_000_000}
            self.put(cpus / f"cpu{cpu}/cpufreq", scaling_governor="performance", **clocks)
