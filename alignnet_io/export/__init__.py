"""The exporter, for TF Serving. All of it but `limits` imports TensorFlow."""
