"""The one grammar of English questions about scenes. It is recursive, and gives each a parse.

| file | job |
|---|---|
| `drafts.py` | words tied to the nodes of a tree, and the templates that make them |
| `wordings.py`, `everyday.py` | the function words; the names, attributes and verbs |
| `nouns.py`, `relations.py`, `predicates.py`, `phrases.py` | phrases, each built on the last |
| `families/` | whole questions |
| `time/` | the words, phrases and questions of a scene with time |
| `sampling.py` | questions on any subject, with no scene |
| `programs.py` | the program that a parse stands for |
| `grounded/` | questions in plain wording about a given scene, with their answers |

A new way to narrow a noun phrase is a form of `Speaker.clauses`, and can then
stand in any question. A new kind of question is a function in `families/` and a row in
`sampling.py`.
"""
