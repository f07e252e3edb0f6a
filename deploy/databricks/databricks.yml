# From this folder: databricks bundle deploy --target dev --var storage=s3://BUCKET/ravenry,corpus=s3://BUCKET/corpus,...
# The workspace is the one that your Databricks CLI profile names.
bundle:
  name: ravenry

include:
  - resources/*.yml

artifacts:
  ravenry:
    type: whl
    path: .
    build: python3 -m pip wheel --no-deps --wheel-dir dist ../..

variables:
  corpus:
    description: The training text, as a URI or as table:CATALOG.SCHEMA.NAME.
  storage:
    description: The URI under which the index and the results are written. The clusters need write access to it.
  audit_config:
    description: The audit's YAML file, as a path on the driver, such as /Volumes/main/default/ravenry/audit.yaml.
  spacy_wheel:
    description: The wheel of en_core_web_sm 3.8, in a volume.
  model:
    description: The model to test for memorization and privacy, as hf:NAME or hf:FOLDER in a volume.
    default: hf:openai-community/gpt2
  baseline_model:
    description: The model to compare it with, such as the checkpoint before. It must have the same tokenizer.
    default: hf:distilbert/distilgpt2
  checkpoint:
    description: The model that the nightly gate judges, unless a run names another. New weights there are noticed.
    default: hf:/Volumes/main/default/ravenry/latest
  experiment:
    description: The MLflow experiment that the nightly gate logs to.
    default: /Shared/ravenry-gate
  runtime:
    description: A Databricks Runtime with Spark 4.
    default: 17.3.x-scala2.13
  ml_runtime:
    description: The same with torch and transformers.
    default: 17.3.x-cpu-ml-scala2.13
  gpu_runtime:
    description: The same with CUDA.
    default: 17.3.x-gpu-ml-scala2.13
  node_type:
    description: The machine type for CPU work. The defaults are AWS's.
    default: m6id.2xlarge
  gpu_node_type:
    description: A machine type with one GPU.
    default: g5.2xlarge
  workers:
    description: The number of workers in each job's cluster.
    default: 4

targets:
  # Development mode pauses the schedules, and puts your name before the jobs' names.
  dev:
    mode: development
    default: true
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}
