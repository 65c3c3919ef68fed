"""The two pretrained models, as Keras layers that read their published safetensors."""
