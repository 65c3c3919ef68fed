"""What the Keras layers and models of every package share: their base classes, and saving."""
