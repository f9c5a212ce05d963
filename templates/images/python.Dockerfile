# Any Debian or Ubuntu image with Python 3.9 or later and its venv module will do as the base.
ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}
ARG PACKAGES
# LightGBM's wheel links to the system's OpenMP library, which slim images lack.
RUN ldconfig -p | grep -q libgomp.so.1 \
 || (apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*) \
 || echo "libgomp1 could not be installed, so LightGBM will not load."
# What the profile names, and what any analysis notebook needs.
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir ${PACKAGES} \
      ipykernel nbclient statsmodels seaborn pyreadstat pyarrow openpyxl
ENV PATH=/opt/venv/bin:${PATH}
