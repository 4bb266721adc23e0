import os
import subprocess
import sys
import time
import types

import pytest

from experiment.devices.markers import open_markers
from neig_common.errors import NeigError

# Left to itself, LSL multicasts to find its streams.
LOOPBACK_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
AddressesOverride = {127.0.0.1}
Interfaces = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""
RECORD = """
import pylsl
from experiment.devices.markers import open_markers
markers = open_markers("lsl:neig-test", "p01")
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "neig-test", timeout=30)[0])
inlet.open_stream(timeout=30)
for code in (1, 11, 20):
    markers.send(code)
print([inlet.pull_sample(timeout=30)[0][0] for _ in range(3)])
inlet.close_stream()
"""


def test_lsl_markers_reach_a_recorder(tmp_path):
    (config := tmp_path / "lsl_api.cfg").write_text(LOOPBACK_ONLY)
    env = os.environ | {"LSLAPICFG": str(config)}
    recorded = subprocess.run(
        [sys.executable, "-c", RECORD], env=env, capture_output=True, text=True, timeout=120
    )
    assert recorded.stdout.strip() == "[1, 11, 20]", recorded.stderr


def test_each_parallel_pulse_lasts_ten_milliseconds_and_returns_to_zero(monkeypatch):
    written = []
    port = types.SimpleNamespace(setData=lambda code: written.append((code, time.monotonic())))
    parallel = types.SimpleNamespace(ParallelPort=lambda address: {0x378: port}[address])
    monkeypatch.setitem(sys.modules, "psychopy", types.SimpleNamespace(parallel=parallel))
    markers = open_markers("parallel:0x378", "p01")
    markers.send(20)
    markers.send(1)
    markers.close()
    codes, times = zip(*written, strict=True)
    assert codes == (0, 20, 0, 1, 0, 0)
    assert min(times[2] - times[1], times[4] - times[3]) >= 0.01


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_serial_markers_return_to_zero():
    ours, theirs = os.openpty()
    markers = open_markers(f"serial:{os.ttyname(theirs)}", "p01")
    for code in (30, 1, 11):
        markers.send(code)
    markers.close()
    assert [os.read(ours, 1)[0] for _ in range(8)] == [0, 30, 0, 1, 0, 11, 0, 0]
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("spec", "message"), [("usb", "takes lsl"), ("serial", "takes lsl"), ("serial:nowhere", "Cannot open")]
)
def test_a_wrong_port_is_refused(spec, message):
    with pytest.raises(NeigError, match=message):
        open_markers(spec, "p01")
