"""Reading what users have: listing files, their formats and encodings, and chat records.

Every store is an fsspec file system in `runtime/filesystems/`, for inputs and result folders alike. `io/listing.py`
turns locations into files, with one walk and one glob for all stores, and `io/folders.py` tells data sets from loose
files. `io/detection.py` tells each file's format for two readers.

`io/rows.py` gives the small side of every job its rows, from files, tables, frames and lists alike. `Fields` names the
values to take, and `io/cells.py` types them. `io/answers.py` finds a model's answers in those rows, by the layouts in
`answer_layouts.yaml`.

The corpus comes in blocks. `io/row_text.py` makes a document of a row, and `io/field_kinds.py` says which of its fields
are text. That depends only on the row, so splits change nothing. `io/column_blocks.py` bounds the words of every other
field with NumPy, and rows that have nothing but their main text never become Python objects. A block works out a
record's metadata only when asked.

`corpus/units.py` divides the files among tasks, and `corpus/hadoop_feeds.py` brings those that a task cannot open
itself.
"""
