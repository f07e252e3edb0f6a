"""Local files, Hadoop's file systems, S3 and the Hugging Face hub, each as an fsspec file system."""
