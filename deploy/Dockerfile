# Spark with ravenry, for Kubernetes or any other cluster that runs containers. From the repository's root:
#   docker build -f deploy/Dockerfile --build-arg EXTRAS=models,api,syntax -t ravenry .
ARG SPARK_IMAGE=apache/spark:4.1.2-python3

FROM ${SPARK_IMAGE} AS packed
ARG EXTRAS=tokenizers,api
# More for pip to install, such as the wheel of a spaCy model.
ARG PACKAGES=""
USER root
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY lib lib
COPY deploy deploy
RUN python3 -m pip install --upgrade pip && deploy/pack.sh --out /environment --extras "${EXTRAS}" ${PACKAGES}

FROM ${SPARK_IMAGE}
# Numba uses the compiled kernels only from a folder that it may write to.
COPY --from=packed --chown=spark:spark /environment /opt/ravenry/environment
COPY jobs /opt/ravenry/jobs
COPY deploy/find-gpus.sh /opt/ravenry/find-gpus.sh
# The spark user has no home folder to keep caches in.
ENV PYSPARK_PYTHON=/opt/ravenry/environment/bin/python \
    HF_HOME=/tmp/huggingface \
    MPLCONFIGDIR=/tmp/matplotlib
