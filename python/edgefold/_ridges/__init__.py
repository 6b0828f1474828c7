"""Centre lines with their widths."""
