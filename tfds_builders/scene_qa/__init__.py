"""What the datasets of questions about scene graphs share: schema, programs and file readers."""
