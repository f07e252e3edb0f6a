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
  - tutorial.md
  - Data and models:
      - inputs.md
      - indexing.md
      - models.md
  - Audits:
      - trace.md
      - contamination.md
      - memorization.md
      - privacy.md
      - novelty.md
      - syntax.md
      - books.md
      - facts.md
      - grammar.md
      - bias.md
      - audit.md
  - Results:
      - results.md
      - explorer.md
  - Running and changing it:
      - cluster.md
      - performance.md
      - development.md
      - changelog.md
  - Reference:  # hooks.py adds the other pages
      - reference/README.md
