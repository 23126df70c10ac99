"""The enums of table.pxd, so that Python can name them."""
