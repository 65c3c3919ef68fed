# TEMPORARY
from alignnet_io.tables.text.delimited import Row, split  # noqa
