"""The programs behind the `alignnet` command.

The package is installed as `alignnet_train`, so that a user's own `train.py` cannot shadow it.
Its modules therefore import each other by relative name.
"""
