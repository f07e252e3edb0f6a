site_name: ravenry
site_description: Audit a language model against its training data, on Spark.
site_dir: build/docs
strict: true
use_directory_urls: false  # so that the pages also open from the disk

theme:
  name: material
  font: false  # the manual fetches nothing
  icon: {logo: material/bird}
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: black, accent: blue}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: black, accent: blue}
extra_css: [manual.css]

hooks: [scripts/manual/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [lib]
          options:
            extensions: [scripts/manual/docstrings.py]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - Overview: README.md
  - Tutorials:
      - Trace answers: tutorials/trace-answers.md
      - Check a benchmark: tutorials/check-a-benchmark.md
      - Audit a model: tutorials/audit-a-model.md
  - Audits:
      - Several at once: audit.md
      - Tracing copies: trace.md
      - Benchmark contamination: contamination.md
      - Reworded and translated copies: rewordings.md
      - Memorization of the corpus: memorization.md
      - N-gram novelty: novelty.md
      - Syntactic novelty: syntax.md
      - Book memorization: books.md
      - Factual knowledge: facts.md
      - Grammar: grammar.md
      - Regard bias: bias.md
  - Data and models:
      - Inputs: inputs.md
      - Data sets and chats: data-sets.md
      - Answers: answers.md
      - The index: indexing.md
      - The lookup index: lookup.md
      - Models: models.md
      - Generating text: workflow.md
  - Results:
      - Result folders: results.md
      - Reports: reports.md
      - The explorer: explorer.md
      - Comparing models: compare.md
  - Running:
      - Installing and running: running.md
      - Deployment and sizing: deployment.md
      - Benchmarks: benchmarks.md
      - Changelog: changelog.md
  - Reference:
      - Glossary: glossary.md
      - From the original tools: originals.md
      - Python API:
          - Overview: api.md  # hooks.py adds a page for each part of the package
  - Development:
      - Architecture: architecture.md
      - Adding an audit: adding-an-audit.md
