"""One module a subcommand. None imports TensorFlow before `run`, so that help is instant."""
