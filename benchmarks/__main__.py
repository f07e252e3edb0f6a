"""Run benchmarks: every `bench_NAME.py` here has a `run(folder, quick)`."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.measure import machine


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name.removeprefix("bench_") for module in modules if module.name.startswith("bench_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run them alone on an idle machine.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="where workloads are kept")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that a benchmark works")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no benchmark {min(unknown)}; there are {', '.join(known)}")
    print(machine())
    for name in arguments.names or known:
        print(f"\n## {name}\n", flush=True)
        arguments.folder.mkdir(parents=True, exist_ok=True)
        import_module(f"benchmarks.bench_{name}").run(arguments.folder.resolve(), arguments.quick)


main()
