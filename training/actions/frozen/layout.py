"""Where each kind of feature lies in the row of numbers that describes a look."""

from training.actions.frozen import motion

WHOLE, STRIPES, STRIPE = 768, 3, 384
APPEARANCE = WHOLE + STRIPES * STRIPE
SIZE = APPEARANCE + motion.SIZE

# The whole crop, the person's stripes, the histograms of their flow, its speeds, and their box's path.
PARTS = [WHOLE, STRIPES * STRIPE, motion.HISTOGRAMS, motion.CELLS, motion.PATH]
