"""The version script and Debian's symbols file, as functions by the release that added them."""

import re

from . import ROOT

MAP = ROOT / "lib" / "dpamp.map"
DEBIAN = ROOT / "debian" / "libdpamp0.symbols"

Releases = dict[str, set[str]]


def current_release() -> str:
    """The project's version without its last part, since a patch adds no function."""
    return str(re.findall(r"\bversion: '(\d+\.\d+)\.", (ROOT / "meson.build").read_text())[0])


def read_map() -> Releases:
    nodes = re.findall(r"^DPAMP_([\d.]+) {(.*?)}", MAP.read_text(), re.DOTALL | re.MULTILINE)
    return {release: set(re.findall(r"dpamp_\w+", body)) for release, body in nodes}


def map_text(releases: Releases) -> str:
    text = "/* Written by tools/update-interface. */\n"
    ending = "local:\n    *;\n};\n"
    for release, names in releases.items():
        lines = "".join(f"    {name};\n" for name in sorted(names))
        text += f"DPAMP_{release} {{\nglobal:\n{lines}{ending}"
        ending = f"}} DPAMP_{release};\n"
    return text


def debian_text(releases: Releases) -> str:
    lines = sorted(
        f" {name}@DPAMP_{release} {release}.0\n"
        for release, names in releases.items()
        for name in [f"DPAMP_{release}", *names]
    )
    heading = "libdpamp.so.0 libdpamp0 #MINVER#\n* Build-Depends-Package: libdpamp-dev\n"
    return heading + "".join(lines)
