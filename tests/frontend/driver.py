"""Works the annotators' workspace by keyboard, as a person would."""

from playwright.sync_api import expect

# A submitted task stays in view for a moment.
CURRENT = ":not([aria-busy], [data-stage=busy])"
# A toast fades, perhaps before a busy machine gets round to looking at it.
KEEP_LAST_TOAST = """document.addEventListener("DOMContentLoaded", () => {
    const toast = document.querySelector("#toast[role=status]");
    const keep = () => toast.textContent && (toast.dataset.last = toast.textContent);
    if (toast) new MutationObserver(keep).observe(toast, { childList: true });
})"""
COUNT_CLIPS = """window.clips = 0;
const address = URL.createObjectURL;
URL.createObjectURL = (blob) => ((window.clips += blob.type === "video/mp4"), address(blob));"""


class Workspace:
    """Wraps a signed-in page. Each stage's method does one whole task and waits until it is saved."""

    def __init__(self, page, url=None):
        self.page = page
        self.screen = page.locator(f".screen{CURRENT}")
        self.main_button = page.locator(".prompt .primary")
        if url:
            page.add_init_script(KEEP_LAST_TOAST)
            page.add_init_script(COUNT_CLIPS)
            page.goto(url)

    def stage(self):
        """Waits for a task and names its stage, or gives "idle" when the queue has nothing."""
        return self.page.locator(f"[data-stage]{CURRENT}").get_attribute("data-stage")

    def wait_for(self, stage):
        self.page.locator(f"[data-stage={stage}]{CURRENT}").wait_for()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def toggle(self, name):
        """Turns a label on or off by type-ahead, from the current keyframe onward."""
        self.press("/")
        self.page.keyboard.type(name)
        self.press("Enter")

    def chosen(self):
        """The labels that are on at the current keyframe."""
        names = self.page.locator(".labels [aria-pressed=true] [data-name]")
        return names.evaluate_all("names => names.map(name => name.dataset.name)")

    def position(self):
        """The current keyframe's place in the run, from 0."""
        return int(self.page.locator(".keyframe[aria-current=true]").get_attribute("data-argument"))

    def last_toast(self):
        return self.page.get_by_role("status").get_attribute("data-last")

    def length(self):
        return int(self.screen.get_attribute("data-items"))

    def keyframes(self):
        """Stops at each keyframe of the run in turn, and yields its time as shown, such as "0:02"."""
        self.wait_for_stills()
        self.press("Home")
        for _ in range(self.length()):
            yield self.page.locator(".caption", has_text="Keyframe").inner_text().split()[1]
            self.press("ArrowRight")

    def wait_for_stills(self):
        self.page.locator(f"[data-loaded=true]{CURRENT}").wait_for()

    def wait_for_next_clip(self):
        """Waits until the task after the page's first has been fetched ahead."""
        self.page.wait_for_function("() => clips >= 2")

    def wait_until_stopped(self):
        self.page.locator("[data-playing=false]").wait_for()

    def wait_until_saved(self):
        self.page.locator("#saving[data-state=saved]").wait_for()

    def submit(self):
        expect(self.main_button).to_contain_text("submit", ignore_case=True)
        self.wait_until_ready()
        self.press("Enter")
        self.wait_until_saved()

    def accept_all(self):
        """Accepts every keyframe of a boxes task, or every tracklet of a links task, as it stands."""
        self.wait_for_stills()
        if self.page.get_by_role("button", name="Turn by hand", pressed=False).count():
            self.press("p")  # or a sheet could turn between reading the button and pressing it
        while "submit" not in self.wait_until_ready():
            self.press("Enter")
        self.submit()

    def wait_until_ready(self):
        """A sheet must be on screen for a moment, and a drawn box followed. Gives the main button's text."""
        return self.page.locator(".prompt .primary:not([aria-disabled=true])").inner_text()

    def propose(self, labels):
        """Also does a review. `labels` lists the names to choose, or is a function from a time to them."""
        for time in self.keyframes():
            wanted = labels(time) if callable(labels) else labels
            for name in wanted:
                if name not in self.chosen():
                    self.toggle(name)
            for name in set(self.chosen()) - set(wanted):
                self.toggle(name)
        self.submit()

    def verify(self, labels):
        """Says yes to the candidates named in `labels`, which is as for `propose`, and no to the rest."""
        self.wait_for_stills()
        # Seen first, or an answer would set the run playing and the next key might land on a later keyframe.
        self.press("Home", *["ArrowRight"] * (self.length() - 1))
        for time in self.keyframes():
            wanted = labels(time) if callable(labels) else labels
            for name in self.page.locator(".question .name").all_inner_texts():
                while self.page.locator(".question.highlighted .name").inner_text() != name:
                    self.press("ArrowDown")
                self.press("j" if name in wanted else "k")
        self.submit()
