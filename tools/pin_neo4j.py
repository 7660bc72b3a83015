"""Pin a Neo4j release: write the coordinates and SHA-256 of each jar on its runtime classpath.

    python tools/pin_neo4j.py 5.26.30

Needs Maven. Add the release to `gdb_ext/server/config.py` afterwards.
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pin</groupId><artifactId>pin</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version>
</dependency></dependencies></project>"""


def main(version):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(version))
        goal = ["dependency:build-classpath", "-Dmdep.includeScope=runtime", "-Dmdep.outputFile=jars"]
        repository = Path(folder, "repository")
        subprocess.run(
            ["mvn", "-q", "-B", "--strict-checksums", f"-Dmaven.repo.local={repository}", *goal],
            cwd=folder,
            check=True,
        )
        lines = []
        for jar in map(Path, Path(folder, "jars").read_text().split(":")):
            *group, name, release, _ = jar.relative_to(repository).parts
            classifier = jar.stem.removeprefix(f"{name}-{release}").lstrip("-")
            digest = hashlib.sha256(jar.read_bytes()).hexdigest()
            lines.append(f"{digest} {'.'.join(group)}:{name}:{release}:{classifier}\n")
    Path(__file__).parents[1].joinpath("gdb_ext/server/releases", f"{version}.sha256").write_text("".join(lines))


if __name__ == "__main__":
    main(sys.argv[1])
