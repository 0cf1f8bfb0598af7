FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/tercet
ENV PATH=/opt/tercet/bin:$PATH PIP_NO_CACHE_DIR=1
# The default torch works with and without a GPU. An index of CPU builds saves several GB.
ARG TORCH_INDEX=""
# The image's own pip may refuse packages from torch's index over the spelling of their names.
RUN pip install 'pip>=23.3' && pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision
COPY . /source
RUN pip install /source

FROM python:3.11-slim-bookworm
# For Chinese, Japanese, Korean, Arabic and Hebrew labels in drawn videos.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-wqy-microhei libfribidi0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home tercet \
    && install -d -o tercet -g tercet -m 700 /data /models
COPY --from=build /opt/tercet /opt/tercet
ENV PATH=/opt/tercet/bin:$PATH PYTHONUNBUFFERED=1 TERCET_DATA=/data HF_HOME=/models/huggingface TORCH_HOME=/models/torch
USER tercet
WORKDIR /home/tercet
EXPOSE 8000
CMD ["tercet", "start", "--host", "0.0.0.0"]
