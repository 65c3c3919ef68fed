"""The constants that turn scores into probabilities. `benchmarks/photos/calibrate.py` fits them."""

from typing import NamedTuple


class Calibration(NamedTuple):
    """Each is a weight in a logit, unless its comment says otherwise."""

    # Names. OWL-ViT's logit has the weight 1.
    name_region: float = 0.22
    name_context: float = 0.056
    best_region: float = -0.23  # Of the object's highest score for any name.
    name_area: float = 0.21  # Of the logarithm of the box's area.
    fragment: float = -0.69  # For a box inside a surer one of the same name.
    mean_owl: float = -0.25  # Of the name's mean score over the objects.
    commonest: float = 1.92
    usual: float = 1.83  # The four priors of `words/names.txt`.
    background: float = 2.24
    part: float = -0.91
    name_threshold: float = 0.06  # The logit at which a name is as likely as not.
    name_slope: float = 1.07
    rival_names: float = 1.36  # Of the lead of the object's best name.
    rivalry_gap: float = 4.84  # The lead from which more of it counts less.
    rival_boxes: float = 0.32  # Of the lead of the name's best object.
    place_presence: float = -0.23  # The logit that the photo as a whole is an object, its place.
    place_slope: float = 0.77
    scene_presence: float = -2.37  # The logit of the object that holds the weather.

    # Attributes other than colours.
    attribute_owl: float = 0.83
    attribute_region: float = 0.55
    owl_centring: float = 0.47  # The share of a value's mean over the objects that is taken off.
    region_centring: float = 0.38
    usual_value: float = 0.96
    typical_value: float = 1.95
    size_area: float = 0.81  # Of the logarithm of the area, in "large".
    size_extent: float = 0.44  # Of that of a side, in "tall", "wide" and "long".
    kinship: float = 2.29  # Of the likeness of the name's and the value's texts.
    rival_values: float = 0.53  # Of the logarithm of the number of a row's values, in a membership.
    attribute_bias: float = -0.17  # In the same.
    spare_bias: float = -0.18  # For an attribute that is of no type, like the next.
    spare_slope: float = 0.16

    # Colours.
    color_owl: float = 1.82
    color_region: float = 0.52
    usual_color: float = 1.7
    typical_color: float = 0.82
    color_pixels: float = 0.54
    brightness_gain: float = 0.84  # Factors: photos are darker and duller than swatches.
    chroma_gain: float = 3.31

    # Relations. Lengths are fractions of the photo.
    near_gap: float = 0.077  # The gap at which "next to" has fallen to 1/e.
    depth_gap: float = 0.22  # The same for "behind" and "above".
    depth_softness: float = 0.038  # The difference in height over which "behind" turns round.
    rest_margin: float = 0.012  # The gap at which two boxes still touch.
    within_power: float = 1.07  # Of the share of a box that lies in another.
    relation_gain: float = 4.7  # A factor.
