"""Run by `cmake --install`. Prints the folder below a prefix in which Python finds packages."""
import site
import sys
from pathlib import Path

prefix = Path(sys.argv[1]).absolute()
searched = [Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()]]
usual = prefix / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
print(next((folder for folder in searched
            if prefix in folder.parents and folder.relative_to(prefix).parts[0].startswith("lib")),
           usual), end="")
