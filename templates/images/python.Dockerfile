# Any Debian or Ubuntu image with Python 3.9 or later and its venv module will do as the base.
ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}
ARG PACKAGES
# What the profile names, and what any analysis notebook needs.
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir ${PACKAGES} \
      ipykernel nbclient statsmodels seaborn pyreadstat pyarrow openpyxl
ENV PATH=/opt/venv/bin:${PATH}
