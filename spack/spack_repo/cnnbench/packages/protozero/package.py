from spack.package import install_tree, license, version
from spack_repo.builtin.build_systems.generic import Package


class Protozero(Package):
    """A header-only reader and writer of protocol buffers."""

    homepage = "https://github.com/mapbox/protozero"
    url = "https://github.com/mapbox/protozero/archive/refs/tags/v1.8.1.tar.gz"

    license("BSD-2-Clause")

    version("1.8.1", sha256="6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25")

    def install(self, spec: object, prefix: str) -> None:
        install_tree("include", f"{prefix}/include")
