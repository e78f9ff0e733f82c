from spack.package import install, license, mkdirp, version
from spack_repo.builtin.build_systems.generic import Package


class FastCppCsvParser(Package):
    """A header-only reader of CSV files."""

    homepage = "https://github.com/ben-strasser/fast-cpp-csv-parser"

    license("BSD-3-Clause")

    version(
        "20250202",
        url=f"{homepage}/archive/574a9fe4d323ba63416877a4a5fe59088d37aa34.tar.gz",
        sha256="b43696c26ff9fe02629109daa9059dd208fdff1002fa2b2e5860a31570c35ca1",
    )

    def install(self, spec: object, prefix: str) -> None:
        mkdirp(f"{prefix}/include")
        install("csv.h", f"{prefix}/include")
