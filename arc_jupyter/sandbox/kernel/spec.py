"""The kernel that JupyterLab lists for a model's notebook. The wheel installs `templates/kernel/kernel.json`."""

SANDBOXED_KERNELSPEC = {"name": "arc-sandbox", "display_name": "Python 3 (arc sandbox)", "language": "python"}
"""For a notebook's `metadata.kernelspec`."""
