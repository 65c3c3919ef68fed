"""How far boxes overlap. A box is its sides [..., 2 * axes]: the low ones, then the high ones."""

from tf_alignnet.tracking.maths.backends import Array, backend


def sides(centres: Array, lengths: Array) -> Array:
    """The boxes with these centres and lengths, both [..., axes]."""
    half = lengths / 2
    return backend(centres).concat([centres - half, centres + half])


def volume(boxes: Array) -> Array:
    """[..., 1]: the product of each box's lengths."""
    axes = boxes.shape[-1] // 2
    return backend(boxes).prod(boxes[..., axes:] - boxes[..., :axes])


def intersection(a: Array, b: Array) -> Array:
    """[..., 1]: the volume that two boxes share."""
    xp, axes = backend(a), a.shape[-1] // 2
    lengths = xp.minimum(a[..., axes:], b[..., axes:]) - xp.maximum(a[..., :axes], b[..., :axes])
    return xp.prod(xp.maximum(lengths, 0.0))


def overlap(a: Array, b: Array) -> Array:
    """[..., 1]: the intersection over union, and zero for two boxes without a volume."""
    shared = intersection(a, b)
    return shared / (volume(a) + volume(b) - shared + 1e-30)
