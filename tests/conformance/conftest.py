import pytest
import tensorflow as tf


@pytest.fixture(scope="package", autouse=True)
def unoptimised_graphs():
    """These graphs run once or twice, so optimising them would take longer than running them."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})
