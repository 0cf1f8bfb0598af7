"""Works a movie's page, as a person would."""

import numpy as np

from tests.support.videos import read_number

# What the video element shows, as rows of RGBA.
PIXELS = """() => {
    const canvas = new OffscreenCanvas(160, 96).getContext("2d");
    canvas.drawImage(document.querySelector("#player video"), 0, 0, 160, 96);
    return [...canvas.getImageData(0, 0, 160, 12).data];
}"""


class Watcher:
    def __init__(self, page, live_server, person, movie, query=""):
        self.page = page
        self.time = page.get_by_label("Go to a time")
        session = person.client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(f"{live_server.url}/p/{movie.project.slug}/movies/{movie.pk}/{query}")
        self.wait()

    def wait(self):
        """Until the picture, its boxes and the lanes have caught up."""
        self.page.evaluate(
            "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))"
        )
        self.page.locator("#player:has(.picture[aria-busy=false]):has(.timeline[aria-busy=false])").wait_for()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def go_to(self, time):
        self.page.keyboard.press("Shift+G")
        self.page.keyboard.type(time)
        self.press("Enter")

    def frame(self):
        """The number of the frame on screen, in a video from `make_video`."""
        strip = np.array(self.page.evaluate(PIXELS), np.uint8).reshape(12, 160, 4)[..., :3]
        return read_number(strip[8:9])

    def bouts(self, lane=".lane"):
        """As their tooltips describe them, such as "walk, 0:00 to 0:02.5"."""
        return sorted(self.page.locator(f"{lane} .bout").evaluate_all("all => all.map((each) => each.title)"))

    def left_of(self, person):
        """The left side of their box, as a share of the picture."""
        box = self.page.locator(f".box[data-person='{person}']")
        return box.evaluate("box => parseFloat(box.style.left) / 100")
