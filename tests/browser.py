"""Headless Chromium, for the web page's tests."""

import io
import json
import os
import shutil
import time

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "headless use-angle=swiftshader enable-unsafe-swiftshader disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync hide-scrollbars force-color-profile=srgb"
)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in FLAGS.split() + ["no-sandbox"] * is_root:
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
        self.cdp, self.run = self.driver.execute_cdp_cmd, self.driver.execute_script

    def open(self, path, size, is_still=True, first="", waits=True):
        """`first` is a script that runs before the page's own."""
        self.size = size
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.cdp("Emulation.setDeviceMetricsOverride", metrics)
        motion = {"name": "prefers-reduced-motion", "value": "reduce" if is_still else "no-preference"}
        self.cdp("Emulation.setEmulatedMedia", {"features": [motion]})
        self.cdp("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": -1, "y": -1})
        script = self.cdp("Page.addScriptToEvaluateOnNewDocument", {"source": first})
        self.driver.get(path.as_uri())
        self.cdp("Page.removeScriptToEvaluateOnNewDocument", script)
        if waits:
            self.until(self.pose)
        return self

    def until(self, condition):
        return WebDriverWait(self.driver, 90, 0.05).until(lambda _: condition())

    def pose(self):
        """The camera's, as last drawn."""
        return json.loads(self.run("return document.querySelector('canvas').dataset.pose ?? 'null'"))

    def mouse(self, u, v, action="mouseMoved", buttons=0):
        place = {"x": u * (self.size[0] - 1), "y": v * (self.size[1] - 1)}
        held = {"buttons": buttons, "button": "left" if buttons or action == "mouseReleased" else "none"}
        self.cdp("Input.dispatchMouseEvent", {"type": action, **place, **held})

    def settled(self):
        """The pose, once it has been the same for some frames."""
        frames = "const next = n => n ? requestAnimationFrame(() => next(n - 1)) : arguments[0](); next(4)"
        while True:
            before = self.pose()
            self.driver.execute_async_script(frames)
            if self.pose() == before:
                return before
            time.sleep(0.05)

    def picture(self):
        return np.asarray(Image.open(io.BytesIO(self.driver.get_screenshot_as_png())).convert("RGB"))

    def complaints(self):
        """A blocked request would be one."""
        return [entry["message"] for entry in self.driver.get_log("browser") if "GL Driver" not in entry["message"]]
