"""The figures in docs/performance.md."""

import argparse
import time
import traceback
from importlib import import_module

PARTS = (
    "smoothing",
    "images",
    "tomography",
    "ridge",
    "default",
    "dense",
    "large",
    "accuracy",
    "study",
    "scale",
    "benches",
    "redraw",
    "coverage",
    "outliers",
    "spoiled",
    "constants",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="fewer seeds and smaller sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {', '.join(sorted(unknown))}: choose from {', '.join(PARTS)}")
    failed = []
    for name in arguments.parts or PARTS:
        print(f"\n## {name}\n", flush=True)
        began = time.perf_counter()
        try:
            import_module(f"benchmarks.{name}").main(arguments.quick)
        except Exception:  # The other parts are still worth their minutes.
            traceback.print_exc()
            failed.append(name)
        print(f"\n<!-- {name} took {time.perf_counter() - began:.0f} s -->", flush=True)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")
