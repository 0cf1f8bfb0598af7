"""Apart from its recipe, so that a process with no database can import it."""

import torch

from training.actions.model import ActionModel


class ColourModel(ActionModel):
    reads_video = False

    def __init__(self, spec):
        super().__init__(spec)
        self.head = torch.nn.Linear(3, len(spec.classes))

    def reader(self, footage):
        pictures = footage.frames_at([example.time_ms for example in footage.examples], None)
        inputs = []
        for example, picture in zip(footage.examples, pictures, strict=True):
            x, y = ((example.boxes[:, :2] + example.boxes[:, 2:]) / 2 * picture.shape[1::-1]).astype(int).T
            inputs.append({"colours": torch.tensor(picture[y, x] / 128 - 1, dtype=torch.float32)})
            if example.labels is not None:
                inputs[-1]["labels"] = torch.tensor(example.targets)

        def read(index, generator):
            noise = generator.normal(0, 0.1) if generator else 0
            return inputs[index] | {"colours": inputs[index]["colours"] + noise}

        return read

    def forward(self, batch):
        colours, labels = (torch.cat([inputs[name] for inputs in batch]) for name in ("colours", "labels"))
        return self.outputs.loss(self.head(colours), labels)

    def classify(self, batch):
        return [self.outputs.probabilities(self.head(inputs["colours"])).numpy() for inputs in batch]
