"""Streaming the corpus past an automaton of the questions.

The texts are small and the corpus is large, so the texts are indexed and the corpus is streamed past them. The corpus
is read once and never shuffled.

1. The driver builds one suffix automaton over all texts (`automaton.py`) and ships its arrays.
2. Each task reads its own byte ranges, and finds tokens and their ids in compiled code, with no Python strings. Words
   are compared byte for byte, never by hash alone.
3. The task finds the longest match at every token (`matching.py`). It keeps the longest per state, and for long matches
   their counts and first places.
4. The driver merges the tasks' results, and passes the lengths along the suffix links. That gives every token of a text
   its exact score, for any n.

A task is sent only its own files, and returns only the states that it reached. Where there are over 32 tasks, executors
first merge their results 16 at a time, level by level: 2,000 results become 125, and then 8 (`runtime/tasks.py`). The
driver collects no more than `spark.driver.maxResultSize`.

`inquiry.py` puts texts, phrases and names into one automaton, and three recorders read the same matches: one for
copies, one for exact counts and one for co-occurrence.
"""
