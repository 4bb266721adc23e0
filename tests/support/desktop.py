"""A virtual screen, with real key presses and screenshots."""

import os
import shutil
import subprocess
import sys
import time

from PIL import ImageGrab

NEIG = [sys.executable, "-m", "neig"]
PATIENCE = 120  # seconds; only a failing test waits this long


def missing_programs(*programs):
    return [program for program in programs if not shutil.which(program)]


def wait_for(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


class Desktop:
    def __init__(self, size="1024x768", neig=NEIG):
        self.neig = neig
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-noreset", "-nolisten", "tcp"]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = f":{self.server.stdout.readline().strip()}"
        self.env = os.environ | {"DISPLAY": self.display}
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.communicate()
        self.server.terminate()
        self.server.communicate()

    def run(self, *command):
        return subprocess.run(command, env=self.env, check=True, capture_output=True, text=True).stdout

    def start(self, *arguments, prefix=()):
        command = [*prefix, *self.neig, *map(str, arguments)]
        self.processes.append(
            subprocess.Popen(
                command,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return self.processes[-1]

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.display).convert("L")

    def wait_for_page(self):
        assert wait_for(lambda: self.screenshot().getbbox() or self.processes[-1].poll() is not None)
        assert self.processes[-1].poll() is None, self.processes[-1].stderr.read()

    def press(self, *keys, delay=30):
        self.run("xdotool", "key", "--delay", str(delay), *keys)

    def turn_page(self, *keys):
        """Press each key once its page is up, and wait for the screen to answer."""
        for key in keys:
            self.wait_for_page()
            time.sleep(0.2)
            before = self.screenshot()
            self.press(key)
            assert wait_for(lambda before=before: self.screenshot() != before), f"the page ignored {key}"

    def close_window(self):
        """Send what a window manager sends when the close button is clicked."""
        from Xlib import display, protocol

        connection = display.Display(self.display)
        protocols, delete = map(connection.intern_atom, ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
        for window in connection.screen().root.query_tree().children:
            if delete in (window.get_wm_protocols() or ()):
                window.send_event(
                    protocol.event.ClientMessage(
                        window=window, client_type=protocols, data=(32, [delete, 0, 0, 0, 0])
                    )
                )
        connection.sync()
        connection.close()
