"""How a tree's roots become an answer. `table` lists the readouts of every form."""
