# The base must have micromamba on its path.
ARG BASE_IMAGE=mambaorg/micromamba:2
FROM ${BASE_IMAGE}
ARG PACKAGES
USER root
RUN micromamba create --yes --prefix /opt/physics --channel conda-forge \
      python pip pythia8 mg5amcnlo delphes ${PACKAGES} \
      ipykernel nbclient statsmodels seaborn pyreadstat pyarrow openpyxl \
 && micromamba clean --all --yes
ENV PATH=/opt/physics/bin:${PATH}
