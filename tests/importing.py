"""Imports files as a user does, for the tests of logs and of tables."""

import csv


def imported(user, content, *flags, name="file.txt"):
    path = user.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_file(user, path, *flags)


def import_file(user, path, *flags):
    out = f"{path.name}.out"
    process = user.start("import", path, "--out", out, *flags)
    err = user.messages = process.communicate()[1]
    assert process.returncode in (0, 1), err
    return user.rows(f"{out}/results.csv")


def expected(folder):
    with open(folder / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    return [{k: "" if v in ("-", "unknown") else v for k, v in row.items()} for row in rows]
