"""Pretrained models, as Keras layers that read their published safetensors."""
